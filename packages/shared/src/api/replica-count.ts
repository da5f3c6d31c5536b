import * as z from "zod";
import { count } from "./schema.ts";

export const replicaCount = z
  .object({
    ready: count("How many are ready. A workload's surplus, as during an update, does not count."),
    wanted: count("How many the workloads ask for."),
  })
  .describe(
    "The replicas of the Deployments, StatefulSets, DaemonSets, ReplicaSets and ReplicationControllers.",
  );
export type ReplicaCount = z.infer<typeof replicaCount>;
