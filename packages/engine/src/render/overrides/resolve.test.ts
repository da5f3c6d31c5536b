import { expect, test } from "vitest";
import { resolveEntries } from "./resolve.ts";
import { member, override, selecting } from "./test-fleet.ts";

const paris = member("paris", {
  size: "3",
  empty: "",
  nested: "{{cluster.name}}",
  odd: "$& a/b~*",
  big: "x".repeat(4096),
});
const resolve = (entry) => resolveEntries([override([entry])], paris)[0];

test("Overrides come by name, and then ClusterOverrides by name", () => {
  const all = ["b", "shop/z", "a", "shop/y"].map((key) => override([{ replicas: 1 }], key));
  expect(resolveEntries(all, paris).map((entry) => entry.override)).toEqual(["shop/y", "shop/z", "a", "b"]);
});

test.for([
  [{ names: ["*"] }, true],
  [{ names: ["*"], exclude: ["par*"] }, false],
  [{ names: ["*"], exclude: ["lab"] }, true],
  [{ labelSelector: { matchLabels: { "topology.kubernetes.io/region": "eu" } } }, true],
  [{ labelSelector: { matchLabels: { "topology.kubernetes.io/region": "us" } } }, false],
])("clusters %j picks the member: %s", ([clusters, picked]) => {
  expect(resolve({ clusters, replicas: 1 }) !== undefined).toBe(picked);
});

test.for([
  ["{{cluster.name}}-{{ cluster.vars.size }}", "paris-3"],
  ["{{cluster.labels.topology.kubernetes.io/region}}", "eu"],
  ["{{cluster.vars.size}}", "3"],
  ['{{cluster.vars.size | default "1"}}', "3"],
  ['{{cluster.vars.empty | default "1"}}', ""],
  ['{{cluster.labels.a.io/b|default ""}}', ""],
  ['{{cluster.vars.constructor | default "a \\"b\\""}}', 'a "b"'],
  ['{{cluster.vars.none | default "{{cluster.name}}"}}', "{{cluster.name}}"],
  ["{{cluster.vars.nested}}", "{{cluster.name}}"],
  ["{{cluster.vars.odd}}", "$& a/b~*"],
  [
    "{{ $labels.pod }} {{cluster}} {{ .Values.cluster.name }}",
    "{{ $labels.pod }} {{cluster}} {{ .Values.cluster.name }}",
  ],
])("%s expands to %j", ([text, expanded]) => {
  expect(resolve({ merge: { "{{cluster.name}}": [text] } }).entry).toEqual({
    merge: { "{{cluster.name}}": [expanded] },
  });
});

test.for([
  ["a missing variable", { labels: { a: "{{cluster.vars.zone}}" } }, "cluster.vars.zone is not set"],
  ["an inherited property", { labels: { a: "{{cluster.labels.__proto__}}" } }, "is not set"],
  ["a misspelt source", { labels: { a: "{{cluster.var.size}}" } }, "labels.a has a malformed variable"],
  ["an unclosed variable", { labels: { a: "{{cluster.name}" } }, "malformed"],
  ["an unquoted default", { labels: { a: "{{cluster.vars.a | default 1}}" } }, "malformed"],
  ["a count that is no number", { replicas: "{{cluster.vars.empty}}" }, "whole number"],
  ["a wildcard from a variable", { target: { name: "{{cluster.vars.odd}}" }, omit: true }, "wildcard"],
  ["too much text", { annotations: { a: "{{cluster.vars.big}}".repeat(257) } }, "limit of 1 MiB"],
  ["deep nesting", { merge: JSON.parse(`${'{"a":'.repeat(300)}1${"}".repeat(300)}`) }, "deeper than 200"],
])("%s is the entry's error", ([, entry, message]) => {
  expect(resolve(entry).error).toContain(message);
});

test("a variable gives a count, a target's name and one key of a pointer", () => {
  const { entry } = resolve({
    target: { name: "{{cluster.name}}-*" },
    replicas: "{{cluster.vars.size}}",
    patches: [{ op: "remove", path: "/data/{{cluster.vars.odd}}" }],
  });
  expect(entry).toEqual({
    target: { name: "paris-*" },
    replicas: 3,
    patches: [{ op: "remove", path: "/data/$& a~1b~0*" }],
  });
});

test("members that differ in nothing that an entry reads resolve alike", () => {
  const all = [override([{ clusters: { names: ["*"] }, replicas: "{{cluster.vars.size}}" }])];
  expect(resolveEntries(all, member("rome", { size: "3" }))).toEqual(resolveEntries(all, paris));
});

test("ClusterOverrides that select placements come last, by name", () => {
  const entries = [{ replicas: 1 }];
  const all = [
    selecting({}, entries, "b"),
    selecting({}, entries, "a"),
    override(entries, "z"),
    override(entries, "shop/z"),
  ];
  expect(resolveEntries(all, paris).map((entry) => entry.override)).toEqual(["shop/z", "z", "a", "b"]);
});

test.each([
  [{}, {}, false],
  [{ labelSelector: null }, {}, true],
  [{ names: ["a"], exclude: null }, { names: ["a"] }, true],
  [{ names: ["a"] }, { names: ["b"] }, false],
])(
  "placements that kubectl was given as %j and stored as %j fail every entry: %s",
  (written, stored, fails) => {
    const rule = selecting(stored, [{ omit: true }]);
    rule.metadata.annotations = {
      "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify({ spec: { placements: written } }),
    };
    expect(resolveEntries([rule], paris).map(({ error }) => error?.includes("blank") ?? false)).toEqual([
      fails,
    ]);
  },
);
