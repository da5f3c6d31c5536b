import * as z from "zod";
import { fitName } from "../data/digest.ts";
import { nameKey, parseNameKey, type ObjectName } from "../kube/resource.ts";
import { conditions, problemList } from "./conditions.ts";
import { dependsOn } from "./depends-on.ts";
import { peaks } from "./losses.ts";
import { CONDITION } from "./names.ts";
import { onRemove, policy } from "./policy.ts";
import { replicaCount } from "./replica-count.ts";
import { shares } from "./replicas.ts";
import { moveFields } from "./scheduling.ts";
import { conditionColumn, count, defineKind, text, type CustomObject } from "./schema.ts";
import { shareBasis } from "./share-basis.ts";
import { unlockRecords } from "./unlock.ts";

export const MAX_HELD_LISTED = 100;

const spec = z.object({
  placement: z
    .object({
      kind: z.enum(["Placement", "ClusterPlacement"]).describe("The placement's kind."),
      name: text("The placement's name. A Placement is in the binding's namespace."),
      uid: text("The placement's UID when the binding was made. Another one shows a restore.", 64).optional(),
    })
    .describe("The placement."),
  member: text("The member.", 63),
  onRemove,
  shares: shares.optional(),
  shareBasis: shareBasis.optional(),
  held: z
    .boolean()
    .describe(
      "The member stopped matching or exceeds the count along with most others, or lost most of its placements, and keeps its objects until a person decides.",
    )
    .optional(),
  revision: text("The revision that the member runs, if the placement has a rollout.").optional(),
  ...moveFields,
  firstBound: count(
    "When the first of the bindings that this one replaced was created, in milliseconds.",
  ).optional(),
  sentEarlier: count(
    "The `status.sentThrough` of the binding whose withdrawal this one called off.",
  ).optional(),

  withdraw: z.boolean().describe("The order to take the placement's objects off the member.").optional(),
  policy: policy
    .describe(
      "Beside `withdraw`: the placement's last settings, for the objects that wait for another placement.",
    )
    .optional(),
  dependsOn: dependsOn
    .describe("Beside `withdraw`: the placements that stay on the member until this one has left.")
    .optional(),
});

const status = z.object({
  desiredDigest: text("The digest of what the member should run.").optional(),
  contentDigest: text("With divided replicas: the same, but for the size of the member's shares.").optional(),
  objects: count("How many objects the member should run.").optional(),
  sentThrough: count("The hub accounts for every object that it first sent up to this time.").optional(),
  heldRemoval: z
    .object({
      token: text("What an approval of exactly this removal names."),
      wholeMember: z.boolean().describe("Whether the whole placement would leave the member.").optional(),
      count: count("How many objects it would remove."),
      kinds: z.record(z.string(), z.int()).describe("How many of each kind.").optional(),
      objects: z
        .array(z.string())
        .max(MAX_HELD_LISTED)
        .describe("The first of them, those of the rarest kinds first, as `group/Kind/namespace/name`."),
    })
    .describe("The removal that waits for `fleetward approve`.")
    .optional(),
  peaks: peaks.optional(),
  renderProblems: problemList("The first problems on the hub's side.").optional(),
  appliedDigest: text("The digest of what the member last applied in full.").optional(),
  healthyDigest: text("The digest of the content that was last healthy on the member.").optional(),
  proving: z
    .object({ digest: text("The digest of the content."), until: count("Until when, in milliseconds.") })
    .describe("With `failover.unhealthyFor`: new content that must stay healthy to become `healthyDigest`.")
    .optional(),
  failing: z
    .object({ digest: text("The digest of the content."), since: count("Since when, in milliseconds.") })
    .describe("Set from when some of the present content fails on the member until all of it is healthy.")
    .optional(),
  applied: count("How many objects the member has applied.").optional(),
  healthy: count("How many of them are healthy.").optional(),
  failed: count("How many objects the member could not apply or remove.").optional(),
  lastHeard: z
    .string()
    .meta({
      description:
        "Set while the member's state is unknown: until when its counts and problems were known to be true.",
      format: "date-time",
    })
    .optional(),
  replicas: replicaCount.optional(),
  problems: problemList(
    "The first problems on the member, and then the objects that are only Progressing.",
  ).optional(),
  warnings: problemList(
    "The first things to correct that do not keep the member from being Ready.",
  ).optional(),
  unlocks: unlockRecords.optional(),
  notes: problemList("What is worth knowing but is no failure, such as fields that others added.").optional(),
  conditions: conditions.optional(),
});

export type BindingSpec = z.infer<typeof spec>;
export type BindingStatus = z.infer<typeof status>;
export type ResourceBinding = CustomObject<BindingSpec, BindingStatus>;

export const RESOURCE_BINDINGS = defineKind({
  kind: "ResourceBinding",
  plural: "resourcebindings",
  shortNames: ["rb"],
  namespaced: true,
  description: "One placement on one member. The hub agent writes it.",
  spec,
  status,
  columns: [
    { name: "Placement", type: "string", jsonPath: ".spec.placement.name" },
    { name: "Member", type: "string", jsonPath: ".spec.member" },
    conditionColumn(CONDITION.applied),
    conditionColumn(CONDITION.healthy),
    conditionColumn(CONDITION.applied, "reason"),
    { name: "Objects", type: "integer", jsonPath: ".status.objects" },
  ],
});

/** Member names have no dots, so no two pairs share a name. */
export function bindingName(
  placementKey: string,
  member: string,
  hubNamespace: string,
): Required<ObjectName> {
  const { name, namespace = hubNamespace } = parseNameKey(placementKey);
  return { name: `${fitName(name, 180)}.${member}`, namespace };
}

/** The hub's record of what it sent, under this binding or those that it replaced. */
export function sentRecord(binding: ResourceBinding | undefined): number {
  return Math.max(binding?.status?.sentThrough ?? 0, binding?.spec.sentEarlier ?? 0);
}

/** When a binding was created, or the first of those that it replaced. */
export function firstBound({ metadata, spec }: ResourceBinding): number {
  return spec.firstBound ?? Date.parse(metadata.creationTimestamp ?? "");
}

export function placementKeyOf({ metadata, spec: { placement } }: ResourceBinding): string {
  return placement.kind === "Placement"
    ? nameKey({ namespace: metadata.namespace, name: placement.name })
    : placement.name;
}
