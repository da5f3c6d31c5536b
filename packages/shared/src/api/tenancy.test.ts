import { expect, test } from "vitest";
import { brokenRule } from "./tenancy.ts";

test.each([
  ["shop/app", "apps/Deployment/shop/web"],
  ["base", "/Namespace//shop"],
  ["base", "/ConfigMap/kube-system/dns"],
  ["base", "apiextensions.k8s.io/CustomResourceDefinition//widgets.notfleetward.dev"],
  ["base", "admissionregistration.k8s.io/ValidatingAdmissionPolicy//no-latest"],
])("%s may carry %s", (placement, object) => {
  expect(brokenRule(placement, object, "agent")).toBeUndefined();
});

test.each([
  ["shop/app", "/Secret/bank/key", /only its own namespace shop/],
  ["shop/app", "/Namespace//shop", /cluster-wide/],
  ["kube-system/app", "/ConfigMap/kube-system/dns", /kube-\*/],
  ["agent/app", "/Secret/agent/key", /agent's namespace/],
  ["base", "/Secret/agent/key", /agent's namespace/],
  ["base", "/Namespace//agent", /agent's namespace/],
  ["shop/app", "fleetward.dev/Placement/shop/app", /own objects/],
  ["base", "apiextensions.k8s.io/CustomResourceDefinition//placements.fleetward.dev", /own objects/],
  [
    "base",
    "admissionregistration.k8s.io/ValidatingAdmissionPolicyBinding//fleetward-member-managed",
    /own objects/,
  ],
])("%s may not carry %s", (placement, object, rule) => {
  expect(brokenRule(placement, object, "agent")).toMatch(rule);
});
