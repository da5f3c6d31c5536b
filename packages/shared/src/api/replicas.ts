import * as z from "zod";
import { count, text, withRules } from "./schema.ts";
import { clusterSelector } from "./selectors.ts";

export const MAX_SHARES = 1000;

const weight = z.object({
  clusters: clusterSelector.describe("The members that this weight is for."),
  weight: z.int().min(0).max(1_000_000).describe("The weight of each of them."),
});

export const replicas = withRules(
  z
    .object({
      mode: z
        .enum(["Duplicate", "Weighted", "Capacity", "Packed"])
        .default("Duplicate")
        .describe(
          "Duplicate gives every member the full count. Weighted divides it by weights, Capacity by free resources, and Packed puts it on as few members as fit.",
        ),
      weights: z
        .array(weight)
        .min(1)
        .max(50)
        .describe(
          "For Weighted. A member has the weight of the first entry that matches it, or 0. Omitted: all weigh the same.",
        )
        .optional(),
    })
    .describe("How each workload's replica count is shared among the picked members."),
  { rule: "!has(self.weights) || self.mode == 'Weighted'", message: "weights need mode: Weighted" },
  {
    rule: "!has(self.weights) || self.weights.exists(entry, entry.weight > 0)",
    message: "the weights are all zero; give at least one entry a weight above 0",
  },
);
export type ReplicaSettings = z.infer<typeof replicas>;

const position = z
  .object({
    part: count("This member's replicas, once any move is done."),
    total: count("The replicas of all members."),
    before: count("The replicas of the members whose names sort before this one's."),
    members: count("How many members have replicas."),
    rank: count("How many of those sort before this one."),
  })
  .describe("Where the share lies in the whole. The bounds of the workload's autoscaler are divided by it.");
export type Position = z.infer<typeof position>;

const share = z.object({
  object: text("The workload, as `group/Kind/namespace/name`.", 1024),
  path: z.array(z.string()).min(1).describe("The field that holds its replica count."),
  replicas: count("How many replicas this member runs."),
  position: position.optional(),
  fallsTo: count("What the share becomes once the members whose shares rose are healthy.").optional(),
  rose: z
    .boolean()
    .describe("The share has risen, and others wait for this member to be healthy.")
    .optional(),
  omitted: z
    .boolean()
    .describe("An override now omits the workload on this member, and its removal waits for no other member.")
    .optional(),
});
export type Share = z.infer<typeof share>;

export const shares = z
  .array(share)
  .max(MAX_SHARES)
  .meta({ description: "The member's part of each divided workload.", "x-kubernetes-list-type": "atomic" });

/** Whether a placement's members get shares, and not the full count. */
export function isDivided(spec: { replicas?: ReplicaSettings | undefined }): boolean {
  return spec.replicas !== undefined && spec.replicas.mode !== "Duplicate";
}
