import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attempt } from "@fleetward/sandbox/processes/run";
import { ensureTools } from "@fleetward/sandbox/tools/install";
import { canonicalJson, parseJson } from "@fleetward/shared/data/json";
import { UserError } from "@fleetward/shared/errors";
import { readManifests } from "@fleetward/shared/manifests/read";
import { afterAll, describe, expect, test } from "vitest";

const { kubectl } = await ensureTools();
const folder = mkdtempSync(join(tmpdir(), "fleetward-parity-"));
afterAll(() => rmSync(folder, { recursive: true }));
let files = 0;

/** What kubectl reads, as canonical JSON. Undefined if it refuses. */
async function kubectlReads(bytes) {
  const file = join(folder, `${files++}.yaml`);
  writeFileSync(file, bytes);
  const args = ["label", "--local", "--kubeconfig=/dev/null", "-f", file, "absent-", "-o", "json"];
  const { status, stdout } = await attempt(kubectl, args);
  if (status !== 0) return undefined;
  const printed = stdout.match(/^\{$.*?^\}$/gms) ?? [];
  return printed.map((text) => canonicalJson(parseJson(text)));
}

const yaml = (name, rest = "") =>
  `apiVersion: a.example/v1\nkind: Widget\nmetadata:\n  name: ${name}\n  labels: {app: a}\n${rest}`;
const json = (name, spec = "1") =>
  `{"apiVersion":"v1","kind":"Widget","metadata":{"name":"${name}","labels":{"app":"a"}},"spec":${spec}}`;
const spec = (text) => yaml("a", `spec:\n${text.replaceAll(/^/gm, "  ")}\n`);
const scalars = (words) => spec(words.replaceAll(/(\S+) ?/g, "- $1\n"));
const TWO = `${yaml("a", "text: |\n  é😀\n  two\n")}---\n${yaml("b")}`;

const READ = {
  booleans: scalars(
    "y Y yes Yes YES yEs n N no No NO on On ON oN off Off OFF true True TRUE tRue false 'yes'",
  ),
  nulls: scalars("~ null Null NULL nULL '' \"null\""),
  octals: scalars("0644 0o644 0O17 -0644 +017 0 00 08 0189 0o8 09.5 '0644'"),
  "other bases": scalars("0x1F 0X1f -0x10 0x 0b101 0B1 -0b11 0b2 0x1p4"),
  underscores: scalars("1_000 1__0 1_ _1 0_7 0x_f 1_0.5 -_1 .5_5 ._5 1e1_0"),
  floats: scalars("1.0 1. .5 -.5 +.5 1e3 1E-7 1.5e+3 1e21 1e18 1e999 12e03 1.2.3 . 1e +1 1.10 .Infinity NaN"),
  sexagesimals: scalars("1:30 190:20:30 22:22 1:30.5"),
  timestamps: spec(
    "- 2001-12-14\n- 2001-12-14T21:59:43.10Z\n- 2001-12-14 21:59:43\n- !!timestamp 2001-12-14",
  ),
  "64-bit integers": scalars(
    "9007199254740993 9223372036854775807 -9223372036854775808 0x7fffffffffffffff 123456789012345678901234567890",
  ),
  "keys that are not text": spec(
    "1: a\n0x10: b\nyes: c\noff: d\n1.50: e\n1e7: f\n3.14159265358: g\n2001-12-14: h\n.inf: i\n0.00001: j",
  ),
  "duplicate keys": spec("a: 1\nb: {x: 1}\na: 2\nb: {z: 2}"),
  "keys that JavaScript treats specially": spec(
    "__proto__: {a: 1}\nconstructor: 2\ntoString: 3\nm: {<<: {__proto__: 4}}",
  ),
  anchors: spec("a: &a {k: [1, &s two]}\nb: *a\nc: *s\nd: &a 3\ne: *a\n*s : key"),
  "merge keys": spec(
    "a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2}\nafter: {<<: *a, p: 9}\nbefore: {p: 9, <<: *a}\nlist: {<<: [*a, *b]}\ntwice: {<<: *a, <<: *b}\nquoted: {'<<': *a}\nvalue: <<",
  ),
  tags: spec(
    "- !!binary aGVsbG8=\n- !!binary |\n  aGVs\n  bG8=\n- !!str 1\n- !!int '5'\n- !!float 1\n- !!bool 'yes'\n- !!null ''\n- !mine 5\n- ! 5\n- !!set {a, b}\n- !!str",
  ),
  escapes: spec(
    String.raw`- "\x41\u00e9\U0001F600\e\0\N\_\L\ \t"` + "\n- 'it''s'\n- a#b # c\n- =\n- \"a\\\n  b\"",
  ),
  "block text": spec(
    "a: |+\n  x\n\nb: >-\n  x\n  z\n\n   w\nc: |2\n    x\nd: |\n  x\n  \tx\n  # y\ne: |\nf: x\n  z",
  ),
  "block text at the end of a file with no line end": yaml("a", "text: |\n  x"),
  "brackets and quotes that are not indented": yaml(
    "a",
    'spec:\n  args: [\n  "a",\nb\n  ]\n  text: "x\ny\n\n z"\n  m: {\n\ta: 1\n}\n',
  ),
  "tabs between tokens": spec('a:\t1\t# c\ne:\nb: [1,\t2, "\t"]\nc:\t{k:\tv}'),
  "colons in brackets": spec('a: [x:1, http://h:1/p]\nb: {"k":1, x:1}\nc: [k: v]'),
  "empty documents and comments": `# a\n---\n---\n\n--- # b\n${yaml("a")}---\t\nnull\n---\n${yaml("b")}...\n---\n# c`,
  CRLF: TWO.replaceAll("\n", "\r\n"),
  "a BOM": `\uFEFF${TWO}`,
  "a BOM in a later document": `${yaml("a")}---\n\uFEFF${yaml("b")}`,
  "UTF-16LE": Buffer.from(`\uFEFF${TWO.replaceAll("\n", "\r\n")}`, "utf16le"),
  "UTF-16BE": Buffer.from(`\uFEFF${TWO}`, "utf16le").swap16(),
  "Latin-1 in a comment": Buffer.from(`# café\n${yaml("a")}`, "latin1"),
  "a JSON stream": `\uFEFF ${json("a")}${json("b", '"}\\\\"')}\n\t${json("c", '[9007199254740993,1.0,{"__proto__":1,"a":1,"a":2},"\\/"]')}`,
  "JSON and then YAML": `${json("a")}\n---\n${json("b")}\n---\n${yaml("c")}`,
  "YAML that starts like JSON": json("a", "[yes, 0644,], # c\n"),
  Lists: `kind: List\napiVersion: v1\nitems:\n- ${json("a")}\n- ${json("b")}\n---\nkind: List\napiVersion: v1\nitems: []`,
  "a list of one kind": "kind: SecretList\napiVersion: v1\nitems:\n- metadata: {name: a, labels: {app: a}}",
};

const REFUSED = {
  "text after ---": `--- ${json("a")}`,
  "a null key": spec("~: 1"),
  "a template": spec("a: {{ b }}"),
  infinity: spec("a: .inf"),
  "an alias from another document": `${spec("a: &a 1")}---\n${yaml("b", "spec: *a")}`,
  "an anchor inside itself": spec("a: &a [*a]"),
  "a merge of text": spec("<<: a"),
  "a value that does not fit its tag": spec("a: !!int x"),
  "bad base64": spec("a: !!binary '*'"),
  "a tab as indentation": yaml("a", "spec:\n\ta: 1"),
  "an open quote": spec('a: "x\nb: 1'),
  "a control character": spec("a: \u0001"),
  "a JSON array": `[${json("a")}]`,
  "YAML after two JSON objects": `${json("a")}${json("b")}\n---\n${yaml("c")}`,
  "a JSON number that is too large": json("a", "1e999"),
  "no kind": "apiVersion: v1\nmetadata: {name: a}",
};

describe.concurrent("like kubectl, the reader", () => {
  test.each(Object.entries(READ))("reads %s", async (_name, input) => {
    const bytes = Buffer.from(input);
    const expected = await kubectlReads(bytes);
    expect(expected?.length).toBeGreaterThan(0);
    expect(readManifests(bytes, "f").map(canonicalJson)).toEqual(expected);
  });

  test.each(Object.entries(REFUSED))("refuses %s", async (_name, input) => {
    expect(await kubectlReads(input)).toBeUndefined();
    expect(() => readManifests(Buffer.from(input), "f")).toThrow(UserError);
  });
});
