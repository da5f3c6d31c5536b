import { expect, test } from "vitest";
import { changesIn, firstChanges } from "./changes.ts";

const CONTAINERS = "/spec/template/spec/containers";

function web(...containers: object[]) {
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web", namespace: "shop" },
    spec: { template: { spec: { containers } } },
  };
}

function inContainers(fields: object) {
  return { "f:spec": { "f:template": { "f:spec": { "f:containers": fields } } } };
}

function compare(manifest, live, byHand = {}, more = {}) {
  const changes = changesIn({ manifest, live, byHand, tolerated: [], isPacked: false, ...more });
  return changes.map(({ action, path, from, to }) => [action, path, from, to]);
}

test("an item that is put first does not make the others look changed", () => {
  const live = web({ name: "debug", image: "shell" }, { name: "main", image: "shop:2" });
  const byHand = inContainers({
    'k:{"name":"debug"}': { ".": {}, "f:image": {} },
    'k:{"name":"main"}': { "f:image": {} },
  });
  expect(compare(web({ name: "main", image: "shop:1" }), live, byHand)).toEqual([
    ["Added", `${CONTAINERS}/0`, undefined, '{"name":"debug","image":"shell"}'],
    ["Changed", `${CONTAINERS}/1/image`, '"shop:1"', '"shop:2"'],
  ]);
});

test("removed fields and items are named, unless they are ignored", () => {
  const manifest = web({ name: "main", args: ["-v"], tty: true }, { name: "proxy" });
  expect(compare(manifest, web({ name: "proxy" }))).toEqual([
    ["Removed", `${CONTAINERS}/0`, '{"name":"main","args":["-v"],"tty":true}', undefined],
  ]);
  const live = web({ name: "main" }, { name: "proxy" });
  expect(compare(manifest, live, {}, { tolerated: [`${CONTAINERS}/*/tty`] })).toEqual([
    ["Removed", `${CONTAINERS}/0/args`, '["-v"]', undefined],
  ]);
});

test("no value of an environment variable shows, even where it is repeated", () => {
  const version = (value: string, args: string[]) =>
    web({ name: "main", args, env: [{ name: "TOKEN", value }] });
  const byHand = inContainers({
    'k:{"name":"main"}': { "f:args": {}, "f:env": { 'k:{"name":"TOKEN"}': { "f:value": {} } } },
  });
  expect(compare(version("old-token", ["-v"]), version("new-token", ["--was=old-token"]), byHand)).toEqual([
    ["Changed", `${CONTAINERS}/0/args`, '["-v"]', '["--was=[redacted]"]'],
    ["Changed", `${CONTAINERS}/0/env/0/value`, undefined, undefined],
  ]);
});

test.each([
  ["v1", "ConfigMap", false, "text", true],
  ["v1", "ConfigMap", true, "text", false],
  ["v1", "ConfigMap", true, 1234, false],
  ["v1", "Secret", false, "text", false],
  ["example.com/v1", "Login", false, "text", false],
  ["example.com/v1", "Login", false, 3, true],
])("in a %s %s, packed: %s, the value %j shows: %s", (apiVersion, kind, isPacked, value, shows) => {
  const version = (key: unknown) => ({ apiVersion, kind, metadata: { name: "one" }, data: { key } });
  const [[, path, , to] = []] = compare(
    version("before"),
    version(value),
    { "f:data": { "f:key": {} } },
    { isPacked },
  );
  expect([path, to]).toEqual(["/data/key", shows ? JSON.stringify(value) : undefined]);
});

test("`replicas` shows as a count, and not as a list that may hold keys", () => {
  const backup = (replicas: unknown) => ({
    apiVersion: "example.com/v1",
    kind: "Backup",
    metadata: { name: "one" },
    spec: { replicas },
  });
  const byHand = { "f:spec": { "f:replicas": {} } };
  expect(compare(backup(1), backup([{ url: "s3://b", key: "secret" }]), byHand, { isPacked: true })).toEqual([
    ["Changed", "/spec/replicas", "1", undefined],
  ]);
});

test("a chart's image shows", () => {
  const changes = compare(
    web({ name: "main", image: "a" }),
    web({ name: "main", image: "b" }),
    {},
    { isPacked: true },
  );
  expect(changes).toEqual([["Changed", `${CONTAINERS}/0/image`, '"a"', '"b"']]);
});

test("an object with many changes hides no other", () => {
  const many = (object: string, length: number) =>
    Array.from({ length }, () => ({ object, action: "Added" as const }));
  const listed = firstChanges([many("a", 80), many("b", 1)]);
  expect(listed).toHaveLength(50);
  expect(listed.at(-1)?.object).toBe("b");
});
