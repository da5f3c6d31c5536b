import * as z from "zod";
import { digestText, fitName } from "../data/digest.ts";
import { conditions, MAX_MESSAGE, problemList } from "./conditions.ts";
import { CONDITION } from "./names.ts";
import { podSecurityLabels } from "./pod-security.ts";
import { policy } from "./policy.ts";
import { releaseProgress } from "./release-progress.ts";
import { conditionColumn, count, defineKind, text, type CustomObject } from "./schema.ts";
import { unlockRecords, unlockRequest } from "./unlock.ts";

const receiptEntry = z.object({
  object: text("The object, as `group/Kind/namespace/name`.", 900),
  digest: text("The digest of the manifest that was applied.", 64),
  since: count("When the hub first sent it."),
  origin: text("Where on the hub it came from, if not from its namesake.", 900).optional(),
  state: z
    .enum(["Placed", "Started", "Finished"])
    .describe(
      "Placed for a bound claim or under `drift: Report`, Started for a Job that deletes itself, or Finished.",
    ),
  failure: z.string().max(MAX_MESSAGE).describe("Why a finished object is not healthy.").optional(),
});
export type ReceiptEntry = z.infer<typeof receiptEntry>;
export type Receipt = Pick<ReceiptEntry, "digest" | "state" | "failure">;

const spec = z.object({
  hub: text("The identity of the hub that placed the objects."),
  placement: text("The placement: `namespace/name`, or the name of a ClusterPlacement.", 320),
  policy: policy.describe("The placement's settings that are in force."),
  kinds: z
    .array(z.object({ apiVersion: text("The group and version."), kind: text("The kind.") }))
    .describe(
      "The kinds that may hold placed objects, each recorded before its first object. The objects name their placement.",
    )
    .optional(),
  receipts: z
    .array(receiptEntry)
    .describe("The objects that are not created again when they are gone, unless their manifest changes.")
    .optional(),
  releases: z
    .array(releaseProgress)
    .describe("How far each release with Helm hooks has got, so that no hook runs twice.")
    .optional(),
  namespaces: z
    .array(z.object({ name: text("The namespace."), podSecurity: podSecurityLabels.describe("The labels.") }))
    .describe(
      "The Pod Security labels of the hub's namespaces, with which to make them while the hub is away.",
    )
    .optional(),
  unlock: unlockRequest.optional(),
  incumbentIn: z
    .string()
    .max(64)
    .describe(
      "For a Placement from before members kept Placements out: the UID of the namespace that it may stay in, or empty until that is known.",
    )
    .optional(),
});

const status = z.object({
  appliedDigest: text("The digest of what was last applied in full.").optional(),
  objects: count("How many objects are placed.").optional(),
  applied: count("How many of them are applied.").optional(),
  healthy: count("How many of them are healthy.").optional(),
  inventory: z
    .array(z.string())
    .max(100)
    .describe("The first 100 objects, as `Kind namespace/name`.")
    .optional(),
  problems: problemList("The first problems.").optional(),
  unlocks: unlockRecords.optional(),
  unlockSecondsLeft: count(
    "How long the unlock had left when this was written, which is once a minute.",
  ).optional(),
  conditions: conditions.optional(),
});

export type AppliedBindingStatus = z.infer<typeof status>;
export type AppliedBinding = CustomObject<z.infer<typeof spec>, AppliedBindingStatus>;

export const APPLIED_BINDINGS = defineKind({
  kind: "AppliedBinding",
  plural: "appliedbindings",
  shortNames: ["ab"],
  namespaced: false,
  description: "This member's record of one placement. The member agent writes it.",
  spec,
  status,
  columns: [
    { name: "Placement", type: "string", jsonPath: ".spec.placement" },
    conditionColumn(CONDITION.applied),
    conditionColumn(CONDITION.healthy),
    conditionColumn(CONDITION.orphaned),
    { name: "Objects", type: "integer", jsonPath: ".status.objects" },
  ],
});

/** `namespace.name` for a Placement. A ClusterPlacement's never has a dot, so the two cannot meet. */
export function appliedBindingName(placementKey: string): string {
  if (placementKey.includes("/")) return fitName(placementKey.replace("/", "."), 253);
  if (!placementKey.includes(".")) return placementKey;
  return `${fitName(placementKey.replaceAll(".", "-"), 200)}-${digestText(placementKey).slice(0, 10)}`;
}
