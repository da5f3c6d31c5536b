import * as z from "zod";
import { conditions, MAX_PROBLEMS, problem } from "./conditions.ts";
import { CONDITION } from "./names.ts";
import { adminEntry, tenantEntry, type OverrideEntry } from "./override-entry.ts";
import { placementSelector, type PlacementSelector } from "./placement-selector.ts";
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

export type { OverrideEntry };

function entries(entry: z.ZodType<OverrideEntry>): z.ZodType<OverrideEntry[]> {
  return z.array(entry).min(1).max(100).describe("The changes, in order. A later entry wins.");
}

const overrideProblem = problem.extend({
  entry: count("The entry's position in spec.entries, from 0.").optional(),
  placement: text("The placement, if spec.placements selects it.", 317).optional(),
  member: text("The member.", 63).optional(),
});
export type OverrideProblem = z.infer<typeof overrideProblem>;

const problems = z.array(overrideProblem).max(MAX_PROBLEMS);

const status = z.object({
  observedGeneration: count("The generation that this status describes.").optional(),
  placements: count("How many placements it changes, if it has spec.placements.").optional(),
  problems: problems.describe("The first failures. Each keeps a member on its last good version.").optional(),
  warnings: problems.describe("The first things that match nothing.").optional(),
  conditions: conditions.optional(),
});

/** It has either `placement` or, in a ClusterOverride, `placements`. */
export interface OverrideSpec {
  placement?: string | undefined;
  placements?: PlacementSelector | undefined;
  entries: OverrideEntry[];
}
export type OverrideStatus = z.infer<typeof status>;
/** An Override or a ClusterOverride. Only the first has a namespace. */
export type Override = CustomObject<OverrideSpec, OverrideStatus>;

const columns: Column[] = [
  { name: "Placement", type: "string", jsonPath: ".spec.placement" },
  conditionColumn(CONDITION.ready),
  conditionColumn(CONDITION.ready, "reason"),
  conditionColumn(CONDITION.matched),
];

export const OVERRIDES = defineKind<OverrideSpec, OverrideStatus>({
  kind: "Override",
  plural: "overrides",
  shortNames: ["ov"],
  namespaced: true,
  description: "Changes the objects of a Placement in its own namespace, member by member.",
  spec: z.object({
    placement: text("The name of a Placement in this namespace.").regex(/^[a-z0-9][-a-z0-9.]*$/),
    entries: entries(tenantEntry),
  }),
  status,
  columns,
});

export const CLUSTER_OVERRIDES = defineKind<OverrideSpec, OverrideStatus>({
  kind: "ClusterOverride",
  plural: "clusteroverrides",
  shortNames: ["cov"],
  namespaced: false,
  description: "Changes the objects of one placement or of many, member by member, after their Overrides.",
  spec: withRules(
    z.object({
      placement: text("The name of a ClusterPlacement, or namespace/name of a Placement.", 317)
        .regex(/^([a-z0-9][-a-z0-9]*\/)?[a-z0-9][-a-z0-9.]*$/)
        .optional(),
      placements: placementSelector
        .describe("In place of placement: all that match, now or later. {} is every placement.")
        .optional(),
      entries: entries(adminEntry),
    }),
    {
      rule: "has(self.placement) != has(self.placements)",
      message: "needs either placement or placements; write placements: {} for every placement",
    },
  ),
  status,
  columns: columns.toSpliced(1, 0, { name: "Selected", type: "integer", jsonPath: ".status.placements" }),
});

/** An override's key is `namespace/name` for an Override, and `name` for a ClusterOverride. */
export function overrideKind(key: string): KindDefinition<OverrideSpec, OverrideStatus> {
  return key.includes("/") ? OVERRIDES : CLUSTER_OVERRIDES;
}
