import { expect, test } from "vitest";
import { strip } from "./strip.ts";

test.each([
  [
    { "argocd.argoproj.io/tracking-id": "x", "meta.helm.sh/release-name": "x", "fleetward.dev/hub": "x" },
    undefined,
  ],
  [{ "argocd.argoproj.io/secret-type": "repository" }, { "argocd.argoproj.io/secret-type": "repository" }],
  [
    { "helm.sh/resource-policy": "keep" },
    { "helm.sh/resource-policy": "keep", "fleetward.dev/keep": "true" },
  ],
])("the annotations %j travel as %j", (annotations, expected) => {
  expect(
    strip({ apiVersion: "v1", kind: "Secret", metadata: { name: "s", annotations } }).metadata.annotations,
  ).toEqual(expected);
});
