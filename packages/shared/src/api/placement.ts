import * as z from "zod";
import { parseNameKey } from "../kube/resource.ts";
import { approvalHistory } from "./approval-history.ts";
import { conditions, MAX_PROBLEMS, problem } from "./conditions.ts";
import { dependsOn } from "./depends-on.ts";
import { lostMembers } from "./losses.ts";
import { CONDITION } from "./names.ts";
import { withheldStatus } from "./override-record.ts";
import { policyFields } from "./policy.ts";
import { replicas } from "./replicas.ts";
import { rolloutSpec, rolloutStatus } from "./rollout.ts";
import { clusterChoice, failover, heldMoveStatus, moveMemory, SOMEWHERE_TO_MOVE } from "./scheduling.ts";
import {
  conditionColumn,
  count,
  defineKind,
  text,
  withRules,
  type Column,
  type CustomObject,
  type KindDefinition,
} from "./schema.ts";
import { namespaceField, objectFields, type ObjectSelector } from "./selectors.ts";
import { suspension } from "./standstill.ts";

function resources<T extends z.ZodType>(selector: T): z.ZodArray<T> {
  return z
    .array(selector)
    .min(1)
    .max(500)
    .describe("The objects to place: those that match any entry, in all its fields.");
}

const tenantSelector = withRules(z.object(objectFields), {
  rule: "has(self.kind) || has(self.name) || has(self.labelSelector)",
  message: 'needs kind, name or labelSelector; write kind: "*" for everything in the namespace',
});

const adminSelector = withRules(z.object({ ...objectFields, namespace: namespaceField }), {
  rule: "has(self.name) || has(self.labelSelector) || (has(self.kind) && (self.kind != '*' || has(self.__namespace__)))",
  message: 'needs kind, name or labelSelector, and kind "*" also needs a namespace',
});

const commonFields = {
  dependencies: z
    .boolean()
    .default(true)
    .describe("Also place the ConfigMaps, Secrets, ServiceAccounts and PVCs that pod templates refer to."),
  clusters: clusterChoice.describe("The members to place the objects on."),
  overrides: z
    .array(text("The name of an Override or a ClusterOverride.").regex(/^[a-z0-9][-a-z0-9.]*$/))
    .max(100)
    .describe("The Overrides to wait for. No change is sent until each exists and names this placement.")
    .optional(),
  dependsOn: dependsOn
    .describe(
      "Placements of the same kind and namespace. A member gets no change until they are healthy on it, and keeps them until this one has left.",
    )
    .optional(),
  failover: failover.optional(),
  rollout: rolloutSpec.optional(),
  replicas: replicas.optional(),
  suspend: suspension.optional(),
  ...policyFields,
};

const memberProblem = problem.extend({
  member: text("The member, unless the problem is on the hub.", 63).optional(),
});
export type MemberProblem = z.infer<typeof memberProblem>;

const status = z.object({
  observedGeneration: count("The generation that this status describes.").optional(),
  objects: count("How many objects are selected.").optional(),
  members: count("How many members are picked.").optional(),
  readyMembers: count("How many members run the current objects in good health.").optional(),
  unheardMembers: count(
    "How many members have a binding that says Healthy, but have yet to report on their present link.",
  ).optional(),
  problems: z
    .array(memberProblem)
    .max(MAX_PROBLEMS)
    .describe("The first problems. Each binding lists more.")
    .optional(),
  warnings: z
    .array(memberProblem)
    .max(MAX_PROBLEMS)
    .describe("The first things to correct that do not keep it from being Ready. Each binding lists more.")
    .optional(),
  inputs: z
    .record(z.string(), z.string())
    .describe(
      "A digest, by kind, of the hub objects that this status describes. `fleetward status` compares them with the live ones.",
    )
    .optional(),
  rollout: rolloutStatus.optional(),
  withheld: withheldStatus.optional(),
  heldMove: heldMoveStatus.optional(),
  approvals: approvalHistory.optional(),
  moves: z
    .array(memberProblem)
    .max(MAX_PROBLEMS)
    .describe("Why work has moved by itself, why it has not, and when it will.")
    .optional(),
  ...moveMemory,
  lostMembers: lostMembers.optional(),
  rebinding: z
    .array(
      z.object({
        member: text("The member.", 63),
        sentThrough: count("The `status.sentThrough` of its withdrawn binding."),
        firstBound: count("When that binding, or the first that it replaced, was created.").optional(),
      }),
    )
    .describe("The members that were picked again during a withdrawal, until they have new bindings.")
    .optional(),
  conditions: conditions.optional(),
});

export type PlacementSpec = z.infer<z.ZodObject<typeof commonFields>> & { resources: ObjectSelector[] };
export type PlacementStatus = z.infer<typeof status>;
/** A Placement or a ClusterPlacement. Only the first has a namespace. */
export type Placement = CustomObject<PlacementSpec, PlacementStatus>;

const columns: Column[] = [
  conditionColumn(CONDITION.ready),
  conditionColumn(CONDITION.ready, "reason"),
  { name: "Objects", type: "integer", jsonPath: ".status.objects" },
  { name: "Members", type: "integer", jsonPath: ".status.members" },
  { name: "Ready-Members", type: "integer", jsonPath: ".status.readyMembers" },
];

export const PLACEMENTS = defineKind<PlacementSpec, PlacementStatus>({
  kind: "Placement",
  plural: "placements",
  shortNames: ["pl"],
  namespaced: true,
  description: "Runs objects of its own namespace on member clusters.",
  spec: withRules(z.object({ resources: resources(tenantSelector), ...commonFields }), SOMEWHERE_TO_MOVE),
  status,
  columns,
});

export const CLUSTER_PLACEMENTS = defineKind<PlacementSpec, PlacementStatus>({
  kind: "ClusterPlacement",
  plural: "clusterplacements",
  shortNames: ["cpl"],
  namespaced: false,
  description: "Runs objects of any namespace, and cluster-wide ones, on member clusters.",
  spec: withRules(z.object({ resources: resources(adminSelector), ...commonFields }), SOMEWHERE_TO_MOVE),
  status,
  columns,
});

/** A placement's key is `namespace/name` for a Placement, and `name` for a ClusterPlacement. */
export function placementKind(key: string): KindDefinition<PlacementSpec, PlacementStatus> {
  return key.includes("/") ? PLACEMENTS : CLUSTER_PLACEMENTS;
}

export function describePlacement(key: string): string {
  return `${placementKind(key).kind} ${key}`;
}

/** How a command names a placement. */
export function placementArgument(key: string): string {
  const { name, namespace } = parseNameKey(key);
  return namespace ? `${name} -n ${namespace}` : `clusterplacement/${name}`;
}
