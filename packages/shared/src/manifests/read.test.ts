import { expect, test } from "vitest";
import { UserError } from "../errors.ts";
import { MIB } from "./limits.ts";
import { readManifests } from "./read.ts";

const HEAD = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n";
const JSON_HEAD = '{"apiVersion":"v1","kind":"Secret","metadata":{"name":"a"}';
const read = (input) => readManifests(Buffer.from(input), "f");
const nested = (depth, inner = "") => `${"[".repeat(depth)}${inner}${"]".repeat(depth)}`;

function laughs(seed) {
  const levels = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`);
  return `${HEAD}a0: &a0 ${seed}\n${levels.join("\n")}`;
}

function refusalOf(input) {
  try {
    return read(input);
  } catch (error) {
    return error instanceof UserError ? error.message : error;
  }
}

test.each([
  ["bad indentation", `${HEAD}---\r\n${HEAD}a: hunter2\n  b: 1`, /^f:9: this is not valid YAML/],
  ["an open quote", `${HEAD}a: "hunter2\nb: 1\nc: 1\nd: 1\n`, /^f:5: this is not valid YAML/],
  [
    "an error below lines that are not indented",
    `${HEAD}a: [\n1,\n2]\nb: *hunter2\nc: 1`,
    /^f:7: this alias/,
  ],
  ["a password that looks like a tag", `${HEAD}a: !hunter2!x y`, /^f:4: /],
  ["a password that looks like a bad tag", `${HEAD}a: !hunter2^%`, /^f:4: /],
  ["a mistagged value", `${HEAD}a: !!int hunter2`, /^f:4: the value does not fit its tag/],
  ["binary data that JSON would corrupt", `${HEAD}a: !!binary /w==`, /^f:4: .*UTF-8/],
  ["Latin-1 in a value", Buffer.from(`${HEAD}a: hunter2é`, "latin1"), /^f:4: .*save the file as UTF-8/],
  ["broken JSON", `${JSON_HEAD},\n"a": "hunter2" "b"}`, /^f:2: this is not valid YAML or JSON/],
  ["a broken third JSON value", `${JSON_HEAD}}\n${JSON_HEAD}}\n{"a": hunter2}`, /^f:3: .*not a valid JSON/],
  ["a document that kubectl would drop", `${HEAD}...\n${HEAD}`, /^f:4: another document follows/],
  ["text", "# a\n\nhunter2", /^f:3: this is not a Kubernetes object/],
  ["no name", `${HEAD}---\n# a\n${HEAD.replace("name", "generateName")}`, /^f:6: .*no metadata.name/],
  ["a number as name", HEAD.replace(": a}", ": 1}"), /^f:1: metadata.name must be text/],
  ["a slash in a namespace", HEAD.replace("}", ", namespace: a/b}"), /^f:1: metadata.namespace/],
  ["a label that is no text", HEAD.replace("}", ", labels: {a: yes}}"), /^f:1: metadata.labels/],
  ["a bad item", `kind: List\nitems:\n- ${JSON_HEAD}}\n- kind: Pod`, /^f:4: .*apiVersion/],
  ["a bad item in JSON", `{"kind":"List","items":[${JSON_HEAD}},{}]}`, /^f:1, item 2: .*kind/],
  ["deep YAML", `${HEAD}a: ${nested(100_000)}`, /^f:4: the nesting is deeper than 200/],
  ["deep JSON", `${JSON_HEAD},"a":${nested(100_000)}}`, /^f:1: the nesting is deeper than 200/],
  ["depth from aliases", `${HEAD}a: &a ${nested(150)}\nb: ${nested(150, "*a")}`, /^f:5: the nesting/],
  ["aliases that multiply values", laughs("[]"), /^f:\d+: .*4,000,000 values/],
  ["aliases that multiply text", laughs("x".repeat(10_000)), /^f:\d+: .*64 MiB/],
  ["too many objects", `${JSON_HEAD}}\n`.repeat(20_001), /^f:20001: .*20,000 objects/],
  ["too many bytes", Buffer.alloc(64 * MIB + 1), /^f: .*64 MiB/],
])("%s is refused with its place, and without its contents", (_name, input, message) => {
  const refusal = refusalOf(input);
  expect(refusal).toMatch(message);
  expect(refusal).not.toMatch(/hunter2|\n/);
});

test("the deepest nesting is the same in YAML and JSON", () => {
  expect(read(`${HEAD}a: ${nested(199, "1")}`)).toEqual(read(`${JSON_HEAD},"a":${nested(199, "1")}}`));
});

test("lines that end in a bare CR lose no document", () => {
  expect(read(`${HEAD}---\n${HEAD}`.replaceAll("\n", "\r"))).toEqual([...read(HEAD), ...read(HEAD)]);
});

test("metadata that a template left empty is dropped", () => {
  const [object] = read(HEAD.replace("}", ', namespace: "", labels: ~, annotations: {a: ~}}'));
  expect(object.metadata).toEqual({ name: "a", annotations: { a: "" } });
});

test("an alias is a copy, so that changing one leaves the other", () => {
  const [{ a, b }] = read(`${HEAD}a: &a {k: 1}\nb: *a`);
  expect(b).toEqual(a);
  expect(b).not.toBe(a);
});
