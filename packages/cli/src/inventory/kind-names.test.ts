import { expect, test } from "vitest";
import { resolveKind } from "./kind-names.ts";

const kinds = [
  ["v1", "Service", "svc"],
  ["apps/v1", "Deployment", "deploy"],
  ["serving.knative.dev/v1", "Service", "ksvc"],
  ["a.io/v1", "Widget", "deployment"],
  ["b.io/v2", "Widget"],
].map(([apiVersion, kind, ...aliases]) => ({
  apiVersion,
  apiVersions: [apiVersion],
  kind,
  plural: `${kind.toLowerCase()}s`,
  aliases,
}));

test.each([
  ...["services", "Service", "svc", "services.v1."].map((name) => [name, "v1"]),
  ...["deploy", "deployment", "deploy.apps", "Deployment.v1.apps"].map((name) => [name, "apps/v1"]),
  ...["ksvc", "services.serving"].map((name) => [name, "serving.knative.dev/v1"]),
  ["widgets.b.io", "b.io/v2"],
])("takes %s for a kind of %s", (name, apiVersion) => {
  expect(resolveKind(kinds, name).apiVersion).toBe(apiVersion);
});

test.each([
  ["widget", /widgets.a.io or widgets.b.io/],
  ["pods", /no member shares.*deployments.apps/],
  ["deploy.batch", /no member shares/],
])("refuses %s, and says what there is", (name, message) => {
  expect(() => resolveKind(kinds, name)).toThrow(message);
});
