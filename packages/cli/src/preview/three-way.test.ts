import { expect, test } from "vitest";
import { threeWay } from "./three-way.ts";

function applied(last, live, next, owned = {}) {
  const type = { apiVersion: "apps/v1", kind: "Deployment" };
  const annotations = { "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify({ spec: last }) };
  const metadata = { name: "web", annotations, managedFields: [{ fieldsV1: { "f:spec": owned } }] };
  return threeWay({ ...type, metadata: { name: "web" }, spec: next }, { ...type, metadata, spec: live }).spec;
}

test("a dropped or null field goes, and another writer's stays", () => {
  expect(applied({ a: 1, b: 1 }, { a: 1, b: 1, c: 1, d: 1 }, { a: 2, d: null })).toEqual({ a: 2, c: 1 });
});

test("a keyed list is merged by item, even where the manifest leaves a key to its default", () => {
  const live = [80, 81, 82].map((port) => ({ port, protocol: "TCP", nodePort: 30_000 + port }));
  const owned = { "f:ports": { 'k:{"port":80,"protocol":"TCP"}': {} } };
  const result = applied(
    { ports: [{ port: 80 }, { port: 81 }] },
    { ports: live },
    { ports: [{ port: 80 }] },
    owned,
  );
  expect(result.ports).toEqual([live[0], live[2]]);
});

test("a list without keys is replaced", () => {
  expect(applied({ args: ["a"] }, { args: ["a", "b"] }, { args: ["c"] })).toEqual({ args: ["c"] });
});

test("Recreate drops the defaults of a rolling update", () => {
  const next = { strategy: { type: "Recreate" } };
  expect(applied({}, { strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: 1 } } }, next)).toEqual(
    next,
  );
});
