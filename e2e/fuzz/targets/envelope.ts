import { gzipSync } from "node:zlib";
import { ANNOTATION, LABEL } from "@fleetward/shared/api/names";
import { canonicalJson } from "@fleetward/shared/data/json";
import { packDigest, partList, SLICE_KEY } from "@fleetward/shared/envelope/format";
import { openEnvelope } from "@fleetward/shared/envelope/open";
import { UserError } from "@fleetward/shared/errors";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { MIB } from "@fleetward/shared/manifests/limits";
import { atOnce } from "@fleetward/shared/runtime/slices";
import { filled, mutateBytes, mutateJson, nested } from "../mutate.ts";
import { SECRET, type Input, type Target } from "../target.ts";

const LOGIN = {
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "login", namespace: "shop", labels: { app: "web" } },
  stringData: { password: SECRET },
};
const OBJECTS = [LOGIN, { apiVersion: "v1", kind: "List", items: [LOGIN, LOGIN] }];
const HEAD = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n";
const YAML = [
  `${HEAD}stringData:\n  a: ${SECRET}\n  b: "${SECRET}\\n"\n  c: |\n    ${SECRET}\n  d: !!str '${SECRET}'\n`,
  `# note\n---\n${HEAD}x: &a {b: [1, 0x1f, 1.5, yes, ~], 2.5: ${SECRET}}\ny:\n  <<: *a\n  z: !!binary aGk=\n---\n`,
  `apiVersion: v1\r\nkind: SecretList\r\nitems:\r\n- metadata:\r\n    name: a\r\n  data: {\r\na: ${SECRET}\r\n}\r\n`,
];

function envelope(name: string, annotations: Record<string, string>, value?: Buffer): KubeObject {
  const metadata = { name, namespace: "shop", labels: { [LABEL.envelope]: "true" }, annotations };
  const binaryData = value && { [SLICE_KEY]: value.toString("base64") };
  return { apiVersion: "v1", kind: "ConfigMap", metadata, binaryData };
}

/** What opens must also be fit to digest and send. */
function open(envelopes: KubeObject[]): string[] {
  return atOnce(openEnvelope(envelopes)).map(canonicalJson);
}

const gzip = (input: Input) => gzipSync(input, { level: 1 });
const withField = (value: string) => `${JSON.stringify(LOGIN).slice(0, -1)},"x":${value}}\n`;
const twins = (change: object) => [1, 2].map((x) => JSON.stringify({ ...LOGIN, ...change, x })).join("\n");
/** A gzip may be several in a row, so this takes no time to make and expands to a gibibyte. */
const bomb = () => Buffer.concat(Array(1024).fill(gzipSync(Buffer.alloc(MIB, " "))));
const laughs = (line: (level: number) => string) =>
  `${HEAD}a0: &a0 {a: b}\n${Array.from({ length: 60 }, (_, level) => line(level)).join("\n")}`;

export const wholeEnvelope: Target = {
  costly: [() => "---\n#\n".repeat(MIB / 8), () => `${HEAD}x: ${filled("a", 2 * MIB - 100)}`],
  extremes: [
    () => "",
    bomb,
    () => gzip(gzip(HEAD)),
    () => laughs((n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`),
    () => laughs((n) => `a${n + 1}: &a${n + 1} {<<: [*a${n}, *a${n}]}`),
    () => laughs((n) => `a${n + 1}: &a${n + 1} ${nested(150, `*a${n}`)}`),
    () => `${HEAD}x: &a [*a]`,
    ...["[", "{", "- ", "? ", "&a ", "!a ", '"', "\t", "\n", "a: "].map((unit) => () => unit.repeat(MIB / 2)),

    () => `${HEAD}x: [\n${"a,\n".repeat(100_000)}]`,
    () => `${HEAD}x: ${"9".repeat(MIB)}`,
    () => Buffer.from(`\ufeff${HEAD}\ud800`, "utf16le"),
    () => twins({ metadata: { name: `a${" ".repeat(500_000)}a` } }),
    () => twins({ metadata: { name: "a\n\u001b[2J" } }),
    () => twins({ kind: "A".repeat(500_000) }),
  ],
  mutant(dice) {
    const text = dice.oneIn(3) ? mutateJson(dice, dice.pick(OBJECTS)) : mutateBytes(dice, dice.pick(YAML));
    return dice.oneIn(10) ? dice.pick([gzip(text), mutateBytes(dice, gzip(text))]) : text;
  },
  parse: (input) => open([envelope("whole", {}, input)]),
  refusals: [UserError],
};

/** The input is a part's value. The head gets the digest that fits, so that the contents are read. */
export const pack: Target = {
  costly: [
    () => withField(filled("{}", 5_900_000)),
    () => withField(`"${"a".repeat(63 * MIB)}"`),
    () => '{"kind":"List","items":[]}'.repeat(100_000),
  ],
  extremes: [
    () => "",
    bomb,
    () => withField(nested(MIB)),

    () => withField(filled("0", 16 * MIB)),

    () => withField(`"${"\\\\".repeat(MIB)}"`),
    () => withField("1").repeat(20_001),
  ],
  mutant(dice) {
    const text = mutateJson(dice, dice.pick(OBJECTS));
    return dice.oneIn(10) ? mutateBytes(dice, gzip(text)) : text;
  },
  parse(input) {
    const parts = [envelope("pack.part-1", { [ANNOTATION.packHead]: "pack" }, input)];
    const listed = {
      [ANNOTATION.packParts]: partList(parts),
      [ANNOTATION.packDigest]: atOnce(packDigest(parts, input)),
    };
    return open([envelope("pack", listed), ...parts]);
  },
  refusals: [UserError],
};
