import * as z from "zod";
import { conditions } from "./conditions.ts";
import { inventoryRules, inventoryStatus } from "./inventory.ts";
import { CONDITION } from "./names.ts";
import { taints } from "./scheduling.ts";
import { servedApis } from "./served-apis.ts";
import { conditionColumn, count, defineKind, text, withRules, type CustomObject } from "./schema.ts";
import { forced, maintenance, suspension, windowStatus } from "./standstill.ts";

const amounts = z.object({
  cpuMillis: count("CPU, in thousandths of a core."),
  memoryMiB: count("Memory, in MiB."),
  pods: count("Pods."),
});
export type Amounts = z.infer<typeof amounts>;

/** What a member says about itself. */
export const memberFacts = z.object({
  kubernetesVersion: text("The member's Kubernetes version.", 128),
  agentVersion: text("The member agent's version.", 128),
  apis: servedApis
    .describe(
      "By API version, the kinds that the member serves, for charts. A ^ marks a cluster-wide one, and @ one whose CRD a Chart placed.",
    )
    .optional(),
  nodes: count("How many nodes are Ready and schedulable."),
  capacity: amounts.describe("What those nodes can allocate to pods."),
  free: amounts.describe("The capacity less the requests of the pods that have not ended.").optional(),
});
export type MemberFacts = z.infer<typeof memberFacts>;

const spec = z.object({
  clusterId: withRules(text("The UID of the member's kube-system namespace. Set at join.", 64), {
    rule: "self == oldSelf",
    message: "a name belongs to one cluster; run `fleetward member remove` to free it",
  }).optional(),
  declaration: z
    .object({
      addedLabels: z
        .array(text("A label's key.", 317))
        .describe("The labels that came from the join token, and go with the key.")
        .optional(),
    })
    .describe(
      "Set at join if the member was declared. A leave or `member remove` then keeps the declaration.",
    )
    .optional(),
  namespaces: z
    .array(z.string().regex(/^[-a-z0-9*?]{1,63}$/))
    .max(1000)
    .describe("The namespaces whose Placements may use this member, with * and ? as wildcards. Omitted: all.")
    .optional(),
  variables: z
    .record(z.string(), z.string().max(4096))
    .meta({
      description: "Values that overrides read as {{cluster.vars.KEY}}. Not for secrets.",
      maxProperties: 256,
    })
    .optional(),
  taints: taints.optional(),
  suspend: suspension.optional(),
  maintenance: maintenance.optional(),
  forced: forced.optional(),
  inventory: inventoryRules
    .describe(
      "The kinds that the hub's inventory asks this member for. Omitted: the hub's default. Empty: none.",
    )
    .optional(),
  publicKey: text(
    "The Ed25519 key that the member authenticates with, in base64url. Set at join.",
    128,
  ).optional(),
});

const checkedSpec = withRules(
  spec,
  {
    rule: "has(self.clusterId) == has(self.publicKey)",
    message: "clusterId and publicKey are set together, by the join; leave out both to declare a member",
  },
  {
    // Replacing the object with its manifest from Git drops `declaration` too, and so is refused, whoever does it.
    rule: "has(self.clusterId) || !has(oldSelf.clusterId) || has(self.declaration)",
    message:
      "this would erase the member's key; apply the manifest, with at least `spec: {}`, instead of replacing the object, or run `fleetward member remove`",
  },
);

const status = memberFacts.partial().extend({
  observedGeneration: count("The generation that this status describes.").optional(),
  conditions: conditions.optional(),
  maintenance: windowStatus.optional(),
  inventory: inventoryStatus.describe("What the member last said about the kinds that it shares.").optional(),
});

type MemberStatus = z.infer<typeof status>;
export type MemberCluster = CustomObject<z.infer<typeof spec>, MemberStatus>;
export type JoinedMember = MemberCluster & { spec: { clusterId: string; publicKey: string } };

/** One that has not joined is only declared. It is no part of the fleet, so nothing picks it, counts it or waits for it. */
export function hasJoined(member: MemberCluster | undefined): member is JoinedMember {
  return member?.spec.clusterId !== undefined;
}

export const MEMBER_CLUSTERS = defineKind({
  kind: "MemberCluster",
  plural: "memberclusters",
  shortNames: ["member", "members"],
  namespaced: false,
  description:
    "A cluster that has joined this hub, or is declared ahead of its join. Placements pick members by its name and labels.",
  spec: checkedSpec,
  status,
  columns: [
    conditionColumn(CONDITION.joined),
    conditionColumn(CONDITION.ready),
    conditionColumn(CONDITION.guarded),
    { name: "Version", type: "string", jsonPath: ".status.kubernetesVersion" },
    { name: "Nodes", type: "integer", jsonPath: ".status.nodes" },
    { name: "Agent", type: "string", jsonPath: ".status.agentVersion", priority: 1 },
  ],
});
