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

test.for([
  ["a built-in kind's plural, in the core group", "v1", "Fake", "deployments", "deployments", "apps/v1"],
  ["a built-in kind's short name", "x.io/v1", "Fake", "deploy", "deploy", "apps/v1"],
  ["another's plural as its Kind", "a.io/v9", "Widgets", "aaa", "widgets.a.io", "a.io/v1"],
  ["another plural for a Kind", "a.io/v9", "Widget", "aaa", "Widget.a.io", /aaa.a.io or widgets.a.io/],
  ["another's short name", "x.k8s.io/v1", "Fake", "ksvc", "ksvc", /names several kinds/],
] as const)(
  "a member's kind with %s does not take its place",
  ([, apiVersion, kind, plural, name, outcome]) => {
    const claimed = { apiVersion, apiVersions: [apiVersion], kind, plural, aliases: [], membersOnly: true };
    const resolve = () => resolveKind([claimed, ...kinds], name).apiVersion;
    if (typeof outcome === "string") expect(resolve()).toBe(outcome);
    else expect(resolve).toThrow(outcome);
  },
);

test.each([
  ["widget", /widgets.a.io or widgets.b.io/],
  ["pods", /no member shares.*deployments.apps/],
  ["deploy.batch", /no member shares/],
])("refuses %s, and says what there is", (name, message) => {
  expect(() => resolveKind(kinds, name)).toThrow(message);
});
