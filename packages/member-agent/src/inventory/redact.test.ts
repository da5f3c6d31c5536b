import { expect, test } from "vitest";
import { redact, toSharedJson } from "./redact.ts";

const annotations = { "kubectl.kubernetes.io/last-applied-configuration": "{}", note: "x" };
const metadata = { name: "a", labels: { app: "a" } };

function whole(apiVersion, kind) {
  return { apiVersion, kind, metadata: { ...metadata, annotations, managedFields: [{}] }, data: { a: "b" } };
}

test("a Secret loses its data and annotations, even if the API server sent it whole", () => {
  expect(redact(whole("v1", "Secret"))).toEqual({ apiVersion: "v1", kind: "Secret", metadata });
});

test("any other object loses only its managed fields and last applied configuration", () => {
  const original = whole("v1", "ConfigMap");
  expect(redact(original)).toEqual({ ...original, metadata: { ...metadata, annotations: { note: "x" } } });
});

test.each([
  [false, "[redacted]"],
  [true, "hunter2"],
])("with envValues %s, a variable's value is sent as %s", (envValues, value) => {
  const pod = { ...whole("v1", "Pod"), spec: { containers: [{ env: [{ name: "A", value: "hunter2" }] }] } };
  expect(JSON.parse(toSharedJson(pod, envValues)).spec.containers[0].env).toEqual([{ name: "A", value }]);
});

test.each([
  ["deep", `${'{"a":'.repeat(100_000)}1${"}".repeat(100_000)}`, true],
  ["dense", `[${"0,".repeat(700_000)}0]`, true],
  ["long", `"${"x".repeat(700_000)}"`, false],
])("an object that is %s is sent in a form that the hub takes", (_name, spec, outlined) => {
  const sent = JSON.parse(toSharedJson({ ...whole("a.io/v1", "Widget"), spec: JSON.parse(spec) }, false));
  expect(["spec" in sent, "fleetward.dev/truncated" in sent.metadata.annotations]).toEqual([
    !outlined,
    outlined,
  ]);
});
