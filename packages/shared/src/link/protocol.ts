import * as z from "zod";
import { problemList } from "../api/conditions.ts";
import { memberFacts } from "../api/member-cluster.ts";
import { podSecurityLabels } from "../api/pod-security.ts";
import { onRemove, policy } from "../api/policy.ts";
import { replicaCount } from "../api/replica-count.ts";
import { DNS_LABEL } from "../api/schema.ts";
import { unlockRecords } from "../api/unlock.ts";
import { inventoryAck, inventoryRequest, inventoryState } from "./inventory.ts";
import { kubeObject } from "./shape.ts";

export const SUBPROTOCOL = "fleetward.v1";

export const LIMITS = {
  /** A message to a member holds whole objects, and an API server takes up to 3 MiB for one. */
  bytesToMember: 16 << 20,
  bytesToHub: 1 << 20,
  /** More values than fit in such an object, and more levels than an API server takes. */
  valuesPerMessage: 2_500_000,
  depth: 10_100,
  /** Values outside manifests. The longest list of them is a binding's keys. */
  fieldsPerMessage: 150_000,
  /** Keys in one `holding` or `remove` message. */
  keysPerMessage: 1000,
  objectsPerBinding: 100_000,
  bindingsPerMember: 10_000,
  problemLength: 1000,
} as const;

/** In `hello`: the member keeps to waves, and runs hooks. Any other would apply a hook as soon as it came. */
export const ORDER_FEATURE = "order";

/** The origin of an object that is placed because another one names it. */
export const DEPENDENCY = "dependency";

/** WebSocket close codes, besides the standard ones. */
export const CLOSE = { malformed: 4400, removed: 4403, replaced: 4409 } as const;

/** A placement's key: `namespace/name`, or the name of a ClusterPlacement. */
export const PLACEMENT_KEY = /^([-a-z0-9]{1,63}\/)?[-a-z0-9.]{1,253}$/;
const placement = z.string().regex(PLACEMENT_KEY);
/** An object's key: `group/Kind/namespace/name`. */
const key = z
  .string()
  .max(900)
  .regex(/^[^/]*\/[^/]+\/[^/]*\/[^/]+$/);
const digest = z.string().max(64);
const amount = z.int().min(0);
const features = z.array(z.string().max(64)).max(64);

/** Where a manifest came from, when that is not the hub object of the same key. */
const origin = z.string().max(900).optional();

export const delivered = z.object({ digest, origin, manifest: kubeObject });
export type Delivered = z.infer<typeof delivered>;

/** The objects of one placement that share an origin, which is empty for the hub's own, if some of them are hooks. */
const release = z.object({
  origin: z.string().max(900),
  /** Changes with any of those objects, but not with a member's share of their replicas. */
  revision: digest,
  hooks: z.array(key),
});
export type Release = z.infer<typeof release>;

const sequence = z.object({
  /** Absent while more objects are to come. The member changes nothing until it has them all. */
  releases: z.array(release).optional(),
  /**
   * Set when the hub knows of no wave or hook, but has never read some of the placement's objects. A member that knows
   * of none either ignores the sequence.
   */
  ifOrdered: z.boolean().optional(),
  /** Changes when a person asks for failed hooks to run again. */
  retry: digest.optional(),
  /** Set while a rollout gives the member something other than the hub's present objects. */
  reverts: z.boolean().optional(),
});
export type Sequence = z.infer<typeof sequence>;

const held = z.object({
  key,
  /** Empty when the member has the object but not its manifest. */
  digest,
  /** Beside an empty `digest`: the version that the member was last given. Empty if that is not known. */
  had: digest.optional(),
  /** The `stamp` of the `put` that first brought the object. */
  since: amount,
  origin,
});
export type Held = z.infer<typeof held>;

const report = z.object({
  type: z.literal("report"),
  placement,
  /** The last digest that the hub declared, or empty while a delivery is incomplete. */
  digest,
  objects: amount,
  applied: amount,
  healthy: amount,
  /** Objects that are still to be applied or removed, and have not failed. */
  pending: amount,
  failed: amount,
  /** Absent from an earlier agent's report. */
  replicas: replicaCount.optional(),
  /** Failures to apply or remove. */
  problems: problemList(""),
  /** Applied objects that are not healthy: the `Unhealthy` ones, and then those that are `Progressing`. */
  unhealthy: problemList(""),
  /** Absent from an earlier agent's report. */
  warnings: problemList("").optional(),
  notes: problemList(""),
  /** An unlock that has not ended is also among `problems` and `failed`, so that an earlier hub does not say Ready. */
  unlocks: unlockRecords.optional(),
  /** What some of the pending objects wait for, if that is a wave or a hook. */
  waiting: z.string().max(LIMITS.problemLength).optional(),
  /** Set while the member cannot watch some of these objects, so that the rest is only what it last saw. */
  watchProblem: z.string().max(LIMITS.problemLength).optional(),
});
export type Report = z.infer<typeof report>;

export const toHub = z.discriminatedUnion("type", [
  /** The first message. `placements` are those that the member has a record of. */
  z.object({
    type: z.literal("hello"),
    features,
    placements: z.array(placement).max(LIMITS.bindingsPerMember),
  }),
  /** Sent after `hello`, and when anything in it changes. `guardProblem` is set while the guard is not in force. */
  z.object({
    type: z.literal("facts"),
    facts: memberFacts,
    guardProblem: z.string().max(LIMITS.problemLength).optional(),
    /** Set while the agent cannot reach its own API server. */
    apiProblem: z.string().max(LIMITS.problemLength).optional(),
  }),
  /** The answer to `open`, in parts of which only the last has `more` false. */
  z.object({
    type: z.literal("holding"),
    placement,
    objects: z.array(held).max(LIMITS.keysPerMessage),
    more: z.boolean(),
    /** The digest of the policy that the member has. Absent from an earlier agent's answer. */
    policyDigest: digest.optional(),
  }),
  report,
  /** The answer to `withdraw`, once every object is gone or released. */
  z.object({ type: z.literal("withdrawn"), placement }),
  inventoryState,
]);
export type ToHub = z.infer<typeof toHub>;

/** Sent for each namespace that the member's objects are in, and when its Pod Security labels change. */
const hubNamespace = z.object({
  type: z.literal("namespace"),
  name: z.string().regex(DNS_LABEL),
  /** Absent when the hub has no such namespace, or cannot read it. */
  podSecurity: podSecurityLabels.optional(),
  /** Why the hub cannot read it. */
  problem: z.string().max(LIMITS.problemLength).optional(),
});
export type HubNamespace = z.infer<typeof hubNamespace>;

export const toMember = z.discriminatedUnion("type", [
  /** The answer to `hello`. The member marks every placement that is not listed Orphaned. */
  z.object({ type: z.literal("welcome"), features, placements: z.array(placement) }),
  /** Starts a binding on this link, or starts it over. It cancels an unfinished `withdraw`. */
  z.object({ type: z.literal("open"), placement }),
  /**
   * Objects to apply. `policy` comes with the first `put` after `open`, and when it changes. `digest` is set
   * when the member has now been sent all that it should run.
   */
  z.object({
    type: z.literal("put"),
    placement,
    /** The hub's time of sending. A member keeps each object's first as `since`. */
    stamp: amount,
    policy: policy.optional(),
    /** Set beside a policy whose `apply.existing` is Share. */
    share: z.boolean().optional(),
    objects: z.array(delivered),
    /** With every `put` of objects or a digest, if the placement has waves or hooks. */
    sequence: sequence.optional(),
    digest: digest.optional(),
  }),
  /** Removes these objects, as the policy says. */
  z.object({ type: z.literal("remove"), placement, keys: z.array(key).max(LIMITS.keysPerMessage) }),
  /** Removes all of a placement's objects. Those in `spare` are only released. */
  z.object({ type: z.literal("withdraw"), placement, onRemove, spare: z.array(key) }),
  /** The hub no longer knows this binding, and asks for no removal. */
  z.object({ type: z.literal("orphan"), placement }),
  hubNamespace,
  inventoryRequest,
  inventoryAck,
  /** A user waits for a stream. The member dials it, with this id. */
  z.object({ type: z.literal("dial"), id: z.string().regex(/^[0-9a-f]{32}$/) }),
]);
export type ToMember = z.infer<typeof toMember>;
