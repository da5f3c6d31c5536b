import { expect, test } from "vitest";
import { redact } from "./redact.ts";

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
