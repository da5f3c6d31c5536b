import * as z from "zod";
import { DURATION } from "../runtime/time.ts";
import { approvalFields } from "./approval-history.ts";
import { MAX_MESSAGE } from "./conditions.ts";
import { count, DNS_LABEL, text, withRules } from "./schema.ts";
import { clusterSelector } from "./selectors.ts";

export const DEFAULT_MAX_UNAVAILABLE = "25%";
export const DEFAULT_TIMEOUT = "10m";
/** The stage of the members that no listed stage takes, and the only stage when none is listed. */
export const IMPLICIT_STAGE = { remaining: "(remaining)", all: "(all)" } as const;

function duration(description: string): z.ZodString {
  return withRules(text(description, 28), {
    rule: `self.matches('${DURATION.source}')`,
    message: "must be a duration such as 90s, 10m, 1h30m or 2d",
  });
}

const stage = z.object({
  name: text("The stage's name.", 63).regex(DNS_LABEL),
  clusters: clusterSelector
    .describe("The stage's members, less those of earlier stages. Omitted: all that remain.")
    .optional(),
  approval: z
    .boolean()
    .describe(
      "Wait for `fleetward approve` before a revision changes a member of this stage, or of a later one.",
    )
    .optional(),
  soak: duration(
    "How long the stage must stay healthy, without a break, before the next. A stage that the revision does not change is not soaked.",
  ).optional(),
});
export type RolloutStage = z.infer<typeof stage>;

const maxUnavailable = withRules(
  (z.unknown() as z.ZodType<number | string>).meta({
    "x-kubernetes-int-or-string": true,
    description: `How many picked members may be unreachable or unhealthy before updates wait: a number, or a percentage that is rounded down to no less than 1. Omitted: ${DEFAULT_MAX_UNAVAILABLE}.`,
  }),
  {
    rule: "type(self) == int ? self >= 1 : self.matches('^([1-9][0-9]?|100)%$')",
    message: "must be a number of at least 1, or a percentage from 1% to 100%",
  },
);

export const rolloutSpec = z
  .object({
    maxUnavailable: maxUnavailable.optional(),
    timeout: withRules(
      text(`How long a stage may take to become healthy. Omitted: ${DEFAULT_TIMEOUT}.`, 28),
      {
        rule: `self.matches('${DURATION.source}') && self.matches('[1-9]')`,
        message: "must be a duration above zero, such as 90s, 10m, 1h30m or 2d",
      },
    ).optional(),
    autoRollback: z
      .boolean()
      .describe("When a stage times out, return the updated members to the last good revision.")
      .optional(),
    stages: withRules(
      z.array(stage).max(20).describe("The stages, in order. Omitted: one stage of every member."),
      {
        rule: "self.all(a, self.exists_one(b, b.name == a.name))",
        message: "each stage needs a name of its own",
      },
      {
        rule: "self.all(s, has(s.clusters) || s.name == self[size(self) - 1].name)",
        message: "a stage without clusters takes all remaining members, so it must be the last",
      },
    ).optional(),
  })
  .describe("Moves each change through the members in stages. Omitted: every member at once.");
export type RolloutSpec = z.infer<typeof rolloutSpec>;

const phase = z.enum([
  "Progressing",
  "Soaking",
  "WaitingForApproval",
  "Paused",
  "Failed",
  "RolledBack",
  "Complete",
]);
export type RolloutPhase = z.infer<typeof phase>;

const stageStatus = z.object({
  name: text("The stage's name.", 63),
  members: count("How many members it has."),
  updated: count("How many of them are pinned to the revision."),
  healthy: count("How many of those are healthy on it."),
  state: z
    .enum(["Pending", "Unchanged", ...phase.options])
    .describe(
      "How far the stage is. `Unchanged` is passed without a soak or an approval, since the revision changed none of its members.",
    ),
});
export type StageStatus = z.infer<typeof stageStatus>;

export const MAX_STAGE_APPROVALS = 40;

const stageApproval = z.object({
  stage: text("The stage.", 63),
  skip: z.boolean().describe("Set for a `rollout skip`.").optional(),
  ...approvalFields,
});
export type StageApproval = z.infer<typeof stageApproval>;

/** Completes "NAME approved". */
export function describeStageApproval(revision: number, { stage, skip }: StageApproval): string {
  return skip
    ? `revision ${revision} without the proof of stage ${stage}`
    : `revision ${revision} for stage ${stage}`;
}

export const revisionEntry = z.object({
  revision: count("The revision's number."),
  id: text(
    "The digest of its objects and overrides, with a suffix if only members' labels or variables set it apart.",
  ),
  created: z.string().meta({ description: "When it began to roll out.", format: "date-time" }),
  objects: count("How many objects it has."),
  outcome: z
    .enum(["Progressing", "Complete", "Superseded", "Failed", "RolledBack"])
    .describe("How its rollout ended."),
  approvals: z
    .array(stageApproval)
    .max(MAX_STAGE_APPROVALS)
    .describe("Its latest approvals, oldest first.")
    .optional(),
});
export type RevisionEntry = z.infer<typeof revisionEntry>;

export const rolloutStatus = z
  .object({
    phase: phase.describe("How far the rollout is."),
    revision: count("The number of the revision that it is about."),
    previous: count("The revision that was last complete before it, which an undo returns to.").optional(),
    stage: text("The stage that it is at.", 63).optional(),
    message: z.string().max(MAX_MESSAGE).describe("What it is waiting for, or why it stopped."),
    settling: z
      .boolean()
      .describe(
        "The hub's objects have changed and have not yet made a revision, so the other fields are about what came before.",
      )
      .optional(),
    waitsFor: text(
      "Set while it waits for members that are held still: the reason, such as Suspended.",
      64,
    ).optional(),
    approval: text("What an approval of this revision and stage names.").optional(),
    skip: text(
      "Set while a stage waits for members that it lost, or for replicas: what an order to go on without them names.",
    ).optional(),
    undo: text("The last undo request that the hub has dealt with.").optional(),
    stages: z.array(stageStatus).describe("The stages, in order."),
    history: z.array(revisionEntry).describe("The stored revisions, oldest first."),
  })
  .describe("The progress of `spec.rollout`.");
export type RolloutStatus = z.infer<typeof rolloutStatus>;
