import * as z from "zod";
import { DURATION } from "../runtime/time.ts";
import { count, keyedBy, LABEL_KEY, LABEL_VALUE, text, withRules } from "./schema.ts";
import { clusterFields, NAMES_OR_LABELS } from "./selectors.ts";

const effect = z.enum(["NoSchedule", "NoExecute"]);
const value = z.string().max(63).regex(LABEL_VALUE);

const taint = z.object({
  key: text("What the taint is about, written like a label's key.", 317).regex(LABEL_KEY),
  value: value.describe("A value that a toleration can ask for.").optional(),
  effect: effect.describe("NoSchedule keeps new placements away. NoExecute also moves those that are there."),
});
export type Taint = z.infer<typeof taint>;

export const taints = keyedBy(
  z.array(taint).max(32).describe("Keep away the placements that do not tolerate them. One for each key."),
  "key",
);

const toleration = z.object({
  key: text("The taint's key.", 317).regex(LABEL_KEY),
  value: value.describe("The taint's value. Omitted: any.").optional(),
  effect: effect.describe("The taint's effect. Omitted: either.").optional(),
});
export type Toleration = z.infer<typeof toleration>;

function period(description: string): z.ZodString {
  return withRules(text(description, 28).regex(DURATION), {
    rule: "self.matches('[1-9]')",
    message: "must be longer than zero, such as 5m",
  });
}

export const RETURN_AFTER = "5m";

const preferred = withRules(
  z
    .object({
      ...clusterFields,
      returnAfter: period(
        "How long a preferred member must be reachable and untainted before the work returns to it.",
      ).default(RETURN_AFTER),
    })
    .describe(
      "Where the work belongs. These are picked first, and work that is elsewhere returns. Needs count.",
    ),
  NAMES_OR_LABELS,
);

/** A placement's `clusters`: which members match, and how to pick among them. */
export const clusterChoice = withRules(
  z.object({
    ...clusterFields,
    count: z
      .int()
      .min(1)
      .max(1000)
      .describe("How many of the matching members to pick. Omitted: all.")
      .optional(),
    spreadBy: z
      .array(z.string().max(317).regex(LABEL_KEY))
      .min(1)
      .max(4)
      .meta({
        description: "Member labels to spread the picks over, the most important first. Needs count.",
        "x-kubernetes-list-type": "set",
      })
      .optional(),
    preferred: preferred.optional(),
    tolerations: z.array(toleration).max(32).describe("The taints that this placement ignores.").optional(),
  }),
  NAMES_OR_LABELS,
  {
    rule: "!has(self.spreadBy) || has(self.count)",
    message: "spreadBy needs count: without it, every matching member is picked",
  },
  {
    rule: "!has(self.preferred) || has(self.count)",
    message: "preferred needs count: without it, every matching member is picked",
  },
);

export const failover = withRules(
  z
    .object({
      after: period(
        "How long a member may be unreachable before it is replaced, such as 90s or 5m.",
      ).optional(),
      unhealthyFor: period(
        "How long the work may be unhealthy on a reachable member before it moves, unless a new revision may be the cause.",
      ).optional(),
    })
    .describe("Replace members that stay unreachable or unhealthy. Omitted: they keep their work."),
  { rule: "has(self.after) || has(self.unhealthyFor)", message: "needs after, unhealthyFor or both" },
);

/** For a placement's spec. */
export const SOMEWHERE_TO_MOVE = {
  rule: "!has(self.failover) || !has(self.failover.unhealthyFor) || has(self.clusters.count) || (has(self.replicas) && has(self.replicas.mode) && self.replicas.mode != 'Duplicate')",
  message:
    "failover.unhealthyFor needs clusters.count or divided replicas: without them, every matching member runs all of the work",
};

const replacedFor = z.enum([
  "None",
  "Failover",
  "Unhealthy",
  "Return",
  "CalledOff",
  "Drain",
  "Rebalance",
  "Unmatched",
  "Surplus",
]);
export type MoveCause = Exclude<z.infer<typeof replacedFor>, "None">;

export const MAX_CLAIMS_LISTED = 100;

export const heldMoveStatus = z
  .object({
    token: text("What an approval of exactly this move names."),
    from: z.array(z.string()).describe("The members that would lose the work, or some of its replicas."),
    to: z.array(z.string()).describe("The members that would start it on empty volumes."),
    claims: z.array(z.string()).max(MAX_CLAIMS_LISTED).describe("The first claims and claim templates."),
    count: count("How many claims and claim templates there are."),
  })
  .describe("The move of work with volumes that waits for `fleetward approve`.");
export type HeldMove = z.infer<typeof heldMoveStatus>;

/** What a binding records of a move, so that neither a restart nor a restore skips or repeats it. */
export const moveFields = {
  replacedFor: replacedFor
    .describe("Why the member is being replaced. It keeps its objects until the replacements are healthy.")
    .optional(),
  standIn: z
    .boolean()
    .describe("The member was picked in place of one that is still bound, and gives way if that one stays.")
    .optional(),
  rebalanced: z
    .string()
    .describe("The value of the placement's fleetward.dev/rebalance that the member was last picked under.")
    .optional(),
};

export const MAX_REMEMBERED = 100;

const setback = z.object({
  member: text("The member.", 63),
  cause: z
    .enum(["Unhealthy", "CalledOff"])
    .describe("Whether the work left the member, or a move to it failed."),
  at: count("When, in milliseconds."),
  count: count("How often, with less than a day between one and the next."),
  boundAt: count("When the binding that failed was created."),
});
export type Setback = z.infer<typeof setback>;

const returning = z.object({ member: text("The member.", 63), since: count("Since when, in milliseconds.") });
export type Returning = z.infer<typeof returning>;

/** What a placement's status keeps for the next leader, about the moves that the hub starts by itself. */
export const moveMemory = {
  setbacks: z
    .array(setback)
    .max(MAX_REMEMBERED)
    .describe("The members on which the work has failed lately.")
    .optional(),
  returning: z
    .array(returning)
    .max(MAX_REMEMBERED)
    .describe("The members that are well, and that the work is to return to.")
    .optional(),
};
