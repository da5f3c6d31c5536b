import { describe, expect, test } from "vitest";
import { crdsFor } from "./crds.ts";

function* fields(schema, path = "") {
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    yield { ...field, path: `${path}.${name}` };
    yield* fields(field, `${path}.${name}`);
  }
  if (schema.items) yield* fields(schema.items, path);
  if (schema.additionalProperties) yield* fields(schema.additionalProperties, path);
}

const crds = [...crdsFor("hub"), ...crdsFor("member")];

test("the two sides share no CRD, so one cluster can be both", () => {
  expect(new Set(crds.map(({ metadata }) => metadata.name)).size).toBe(crds.length);
});

describe.each(crds.map(({ spec }) => [spec.names.kind, spec.versions[0]]))("%s", (kind, version) => {
  const all = [...fields(version.schema.openAPIV3Schema)];

  test("describes every field for kubectl explain", () => {
    expect(all.filter(({ description }) => !description).map(({ path }) => path)).toEqual([]);
  });

  test("merges conditions by type, so that each can have its own writer", () => {
    const merged = { "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"] };
    // A Chart's problems show on its placements.
    expect(all.filter(({ path }) => path === ".status.conditions")).toMatchObject(
      kind === "Chart" ? [] : [merged],
    );
  });

  test("prints only columns that name a field", () => {
    const columns = version.additionalPrinterColumns.map(({ jsonPath }) => jsonPath.replace(/\[.*\]/, ""));
    expect([".metadata.creationTimestamp", ...all.map(({ path }) => path)]).toEqual(
      expect.arrayContaining(columns),
    );
  });
});
