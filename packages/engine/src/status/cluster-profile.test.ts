import { expect, test } from "vitest";
import { isSelectable } from "../select/eligibility.ts";
import { profileOf, profileStatus } from "./cluster-profile.ts";

const MEMBER_ID = "multicluster.x-k8s.io/inventory-member-id";
const JOINED = { clusterId: "id-1", publicKey: "the-key", variables: { domain: "example.net" } };
const member = (spec, labels = {}, status = {}) => ({
  metadata: { name: "eu-1", uid: "u", labels },
  spec,
  status,
});

test("a profile has the member's labels, but none that would give it to another tool or manager", () => {
  const labels = {
    env: "prod",
    "app.kubernetes.io/instance": "fleet",
    "kustomize.toolkit.fluxcd.io/name": "fleet",
    "argocd.argoproj.io/instance": "fleet",
    "fleetward.dev/generated": "true",
    "x-k8s.io/cluster-manager": "other",
  };
  expect(profileOf(member(JOINED, labels), "hub").metadata.labels).toEqual({
    env: "prod",
    [MEMBER_ID]: "id-1",
    "x-k8s.io/cluster-manager": "fleetward",
    "fleetward.dev/component": "cluster-profile",
  });
});

test.each([
  [JOINED, { [MEMBER_ID]: "chosen" }, "chosen"],
  [{ clusterId: "not a label" }, {}, undefined],
  [{}, {}, undefined],
])("the member id of %j with the labels %j is %s", (spec, labels, expected) => {
  expect(profileOf(member(spec, labels), "hub").metadata.labels[MEMBER_ID]).toBe(expected);
});

test("a profile has neither key nor variables, and no placement may select it", () => {
  const profile = {
    apiVersion: "multicluster.x-k8s.io/v1alpha2",
    kind: "ClusterProfile",
    ...profileOf(member(JOINED), "hub"),
  };
  expect(JSON.stringify([profile, profileStatus(member(JOINED))])).not.toMatch(/the-key|example\.net/);
  expect(isSelectable(profile)).toBe(false);
});

test.each([
  [JOINED, { status: "True", reason: "Connected" }, [true, true]],
  [JOINED, { status: "False", reason: "ClusterUnreachable" }, [false, true]],
  [JOINED, { status: "False", reason: "Disconnected" }, [undefined, true]],
  [JOINED, undefined, [undefined, true]],
  [{}, { status: "True", reason: "Connected" }, [undefined, false]],
])("for %j with Ready %j, ControlPlaneHealthy and Joined are %j", (spec, ready, expected) => {
  const status = { conditions: ready && [{ type: "Ready", ...ready }] };
  expect(profileStatus(member(spec, {}, status)).findings.map(({ holds }) => holds)).toEqual(expected);
});
