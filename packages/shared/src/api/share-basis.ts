import * as z from "zod";
import { MAX_SHARES } from "./replicas.ts";
import { count, text } from "./schema.ts";

const workload = z.object({
  object: text("The workload, as `group/Kind/namespace/name`.", 1024),
  share: z
    .enum(["Divided", "Pinned", "Omitted", "Failed"])
    .describe("Whether the member takes part in the division, or an override pins it, omits it or fails."),
  replicas: count("The pinned share.").optional(),
  override: text("The override that pins it.", 1024).optional(),
});
export type WorkloadBasis = z.infer<typeof workload>;

export const shareBasis = z
  .object({
    weight: count("The member's weight, by its labels in that revision."),
    workloads: z.array(workload).max(MAX_SHARES).meta({
      description: "What that revision's overrides say of each of its workloads.",
      "x-kubernetes-list-type": "atomic",
    }),
  })
  .describe("Under a rollout, what the shares rest on: the weight and pins of the member's revision.");
export type ShareBasis = z.infer<typeof shareBasis>;
