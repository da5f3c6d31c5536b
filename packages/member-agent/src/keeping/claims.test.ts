import { MANAGER } from "@fleetward/shared/api/names";
import { expect, test } from "vitest";
import { isScaledAway } from "./claims.ts";
import { afterApply } from "./scaling.ts";
import { stakeIn } from "./stake.ts";

const SET = "apps/StatefulSet/n/db";
const set = (spec = {}, metadata = {}) => ({
  apiVersion: "apps/v1",
  kind: "StatefulSet",
  metadata: { namespace: "n", name: "db", ...metadata },
  spec: { volumeClaimTemplates: [{ metadata: { name: "data" } }], ...spec },
});
const claim = (name, pod?) => ({
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { namespace: "n", name, ownerReferences: pod && [{ apiVersion: "v1", kind: "Pod", name: pod }] },
});
const deletes = (event) => ({ persistentVolumeClaimRetentionPolicy: { [event]: "Delete" } });

test.each([
  ["a claim that it owns", claim("any"), [SET], {}, "owned"],
  ["a claim that it is about to own", claim("data-db-0"), [], deletes("whenDeleted"), "owned"],
  ["the claim of a pod that is being scaled away", claim("data-db-1", "db-1"), [SET], {}, "owned"],
  ["a claim that it retains", claim("data-db-12"), [], {}, "left"],
  ["a pod's ephemeral volume", claim("db-0-scratch", "db-0"), [SET], {}, undefined],
  [
    "the claim of a StatefulSet with a longer name",
    claim("data-db-2-0"),
    [],
    deletes("whenDeleted"),
    undefined,
  ],
  ["a claim that something else owns", claim("any"), ["apps/StatefulSet/n/other"], {}, undefined],
])("what deleting a StatefulSet means for %s", (_what, object, ancestors, spec, stake) => {
  expect(stakeIn({ object, ancestors: new Set(ancestors) }, set(spec))).toBe(stake);
});

const ownsReplicas = {
  managedFields: [
    { manager: MANAGER.objects, operation: "Apply", fieldsV1: { "f:spec": { "f:replicas": {} } } },
  ],
};

test.each([
  ["the same replicas", {}, { replicas: 3 }, []],
  ["fewer replicas", {}, { replicas: 1 }, [1, 2]],
  ["no replicas", {}, { replicas: 0 }, [0, 1, 2]],
  ["a later first ordinal", {}, { replicas: 3, ordinals: { start: 2 } }, [0, 1]],
  ["replicas that are left to an autoscaler", {}, {}, []],
  ["replicas that return to their default", ownsReplicas, {}, [1, 2]],
  ["Retain", {}, { replicas: 1, persistentVolumeClaimRetentionPolicy: { whenScaled: "Retain" } }, []],
])("the claims that whenScaled would delete after an apply with %s", (_what, metadata, spec, ordinals) => {
  const next = afterApply(set({ replicas: 3, ...deletes("whenScaled") }, metadata), set(spec));
  expect([0, 1, 2].filter((i) => isScaledAway(claim(`data-db-${i}`), next))).toEqual(ordinals);
});
