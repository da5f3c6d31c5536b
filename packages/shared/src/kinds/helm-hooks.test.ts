import { expect, test } from "vitest";
import { compareHooks, hookOf } from "./helm-hooks.ts";
import { waveOf } from "./waves.ts";

const having = (annotations) => ({ apiVersion: "v1", kind: "Pod", metadata: { name: "a", annotations } });

test.each([
  [undefined, undefined],
  [{ "helm.sh/hook": "test" }, undefined],
  [{ "helm.sh/hook": "crd-install" }, undefined],
  [{ "helm.sh/hook": ["pre-install"] }, undefined],
  [{ "helm.sh/hook": " Pre-Install ,test" }, { events: ["pre-install"], weight: 0, deletePolicies: [] }],
  [
    {
      "helm.sh/hook": "post-delete",
      "helm.sh/hook-weight": "-5",
      "helm.sh/hook-delete-policy": "hook-failed, hook-succeeded",
    },
    { events: ["post-delete"], weight: -5, deletePolicies: ["hook-failed", "hook-succeeded"] },
  ],
  [{ "helm.sh/hook": "pre-upgrade", "helm.sh/hook-weight": "1.5" }, expect.objectContaining({ weight: 0 })],
])("the hook of %j", (annotations, expected) => {
  expect(hookOf(having(annotations))).toEqual(expected);
});

test("hooks go by weight, then by name, then by kind", () => {
  const ordered = [
    { key: "batch/Job/n/z", weight: -1 },
    { key: "batch/Job/n/a", weight: 2 },
    { key: "/ServiceAccount/n/b", weight: 2 },
    { key: "rbac.authorization.k8s.io/RoleBinding/n/b", weight: 2 },
    { key: "batch/Job/n/b", weight: 2 },
    { key: "/Secret/n/a", weight: 10 },
  ];
  expect(ordered.toReversed().toSorted(compareHooks)).toEqual(ordered);
});

test.each([
  [undefined, 0],
  [{ "fleetward.dev/wave": "-3" }, -3],
  [{ "fleetward.dev/wave": "-0" }, 0],
  [{ "argocd.argoproj.io/sync-wave": "+2" }, 2],
  [{ "argocd.argoproj.io/sync-wave": "2", "fleetward.dev/wave": "1" }, 1],
  ...["", "1.5", "1e3", "first", "9".repeat(10), 1].map((text) => [
    { "fleetward.dev/wave": text },
    undefined,
  ]),
])("the wave of %j is %s", (annotations, expected) => {
  expect(waveOf(having(annotations))).toBe(expected);
});
