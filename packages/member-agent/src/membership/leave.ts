import { APPLIED_BINDINGS, type AppliedBinding } from "@fleetward/shared/api/applied-binding";
import { MEMBER_NAMESPACE } from "@fleetward/shared/api/names";
import { messageOf, UserError } from "@fleetward/shared/errors";
import { MEMBER_GUARD } from "@fleetward/shared/guard/member-guard";
import { removeGuard, removeUninstallGuard } from "@fleetward/shared/guard/probe";
import { unless } from "@fleetward/shared/kube/api-error";
import { clusterId } from "@fleetward/shared/kube/cluster-facts";
import { describeKey } from "@fleetward/shared/kube/object-key";
import { POLICIES } from "@fleetward/shared/kube/resource";
import {
  amendIdentity,
  credentialsOf,
  decodeIdentity,
  locateIdentity,
  readIdentity,
  tombstoneOf,
  type Identity,
} from "@fleetward/shared/link/member-identity";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { deleteCopies } from "../copies/secrets.ts";
import type { ClusterPorts } from "../link/ports.ts";
import { sayGoodbye } from "./handshake.ts";
import { releaseAll } from "./release.ts";

const MAX_PASSES = 10;

export interface Membership {
  /** These four are absent when the cluster has no identity Secret. */
  name?: string;
  state?: Identity["state"];
  hubAddress?: string;
  namespace?: string;
  placements: string[];
  /** How many objects the AppliedBindings count. */
  objects: number;
  guarded: boolean;
}

export interface LeaveOptions extends ClusterPorts {
  namespace?: string | undefined;
  deleteWorkloads: boolean;
  progress: (line: string) => void;
}

export interface LeaveResult {
  /** Absent when the cluster has no identity Secret. */
  name?: string;
  released: number;
  deleted: number;
  /** The objects whose deletion still waits for a finalizer. */
  terminating: { object: string; finalizers: string[] }[];
  /** Whether the hub is known to have forgotten this member. */
  hubTold: boolean;
  /** What is left to do on the hub, as a sentence. */
  remaining?: string;
}

async function listRecords(kube: Kube): Promise<AppliedBinding[]> {
  return (await unless([404], kube.list(APPLIED_BINDINGS))) ?? [];
}

/** What a leave would act on. */
export async function describeMembership(kube: Kube, namespace?: string): Promise<Membership> {
  const [secret, records, guard] = await Promise.all([
    locateIdentity(kube, namespace),
    listRecords(kube),
    kube.get(POLICIES, { name: MEMBER_GUARD }),
  ]);
  const identity = secret && decodeIdentity(secret);
  return {
    name: identity?.name,
    state: identity?.state,
    hubAddress: identity?.address,
    namespace: secret?.metadata.namespace,
    placements: records.map(({ spec }) => spec.placement).sort(),
    objects: records.reduce((sum, { status }) => sum + (status?.objects ?? 0), 0),
    guarded: guard !== undefined,
  };
}

/** Goes on until a pass finds nothing, since a live agent may have had writes under way. */
async function clearCluster(
  options: LeaveOptions,
  check: () => Promise<void> = () => Promise.resolve(),
): Promise<Pick<LeaveResult, "released" | "deleted" | "terminating">> {
  const { kube, namespace, deleteWorkloads, progress } = options;
  const home = (await locateIdentity(kube, namespace))?.metadata.namespace ?? namespace ?? MEMBER_NAMESPACE;
  const released = new Set<string>();
  const deleted = new Set<string>();
  const terminating: LeaveResult["terminating"] = [];
  for (let round = 1; round <= MAX_PASSES; round++) {
    await check();
    const hadGuard = await removeGuard(options);
    if (hadGuard) progress("Removed the guard");
    await deleteCopies(kube, home);
    const records = await listRecords(kube);
    await check();
    const pass = await releaseAll(options, records, deleteWorkloads);
    for (const key of pass.released) released.add(key);
    for (const key of pass.deleted) deleted.add(key);
    for (const [key, finalizers] of pass.terminating)
      terminating.push({ object: describeKey(key), finalizers });
    const [failure, ...more] = pass.failures.sort();
    if (failure) {
      const others = more.length > 0 ? ` (and ${more.length} more)` : "";
      throw new UserError(`${failure}${others}; the leave is unfinished, so put that right and run it again`);
    }
    if (pass.found > 0) continue;
    await check();
    const remaining = records.filter(({ metadata }) => !metadata.deletionTimestamp);
    if (remaining.length === 0 && !hadGuard)
      return { released: released.size, deleted: deleted.size, terminating };
    for (const { metadata } of remaining) await kube.delete(APPLIED_BINDINGS, metadata);
  }
  throw new UserError(
    "placed objects, AppliedBindings or the guard keep coming back; stop the member agent, and run this again",
  );
}

/**
 * Clears the cluster again, if it has left, and deletes no placed object. Gives how many it released. It throws if there
 * is a second identity, whose agent may have placed them.
 */
export async function releaseStragglers({ kube, clock, gateway }: ClusterPorts): Promise<number> {
  const ports = { kube, clock, gateway };
  const hasLeft = async (): Promise<boolean> => (await readIdentity({ kube }))?.state === "Left";
  const check = async (): Promise<void> => {
    if (!(await hasLeft())) throw new UserError("the member has joined again");
  };
  if (!(await hasLeft())) return 0;
  return (await clearCluster({ ...ports, deleteWorkloads: false, progress: () => undefined }, check))
    .released;
}

async function tellHub(
  options: LeaveOptions,
  identity: Identity,
): Promise<Pick<LeaveResult, "hubTold" | "remaining">> {
  const { kube, progress } = options;
  if (identity.hubTold) return { hubTold: true };
  const here = await clusterId(kube);
  if (identity.clusterId !== here) {
    progress(`The identity was copied from another cluster, which stays a member as ${identity.name}`);
    return { hubTold: false };
  }
  const credentials = credentialsOf(identity, here);
  try {
    if (credentials) {
      await sayGoodbye(options, credentials);
      progress("Told the hub");
      return { hubTold: true };
    }
  } catch (error) {
    progress(`Could not tell the hub: ${messageOf(error)}`);
  }
  return { hubTold: false, remaining: stillListed(identity.name) };
}

function stillListed(name: string): string {
  return `If the hub still lists this member, run \`fleetward member remove ${name}\` there.`;
}

/** Takes this cluster out of its fleet. It needs neither the agent nor the hub, and can be repeated at any step. */
export async function leave(options: LeaveOptions): Promise<LeaveResult> {
  const identity = await amendIdentity(options, (now) =>
    now.state === "Left" || now.state === "Leaving" ? now : { ...now, state: "Leaving" },
  );
  if (identity?.state === "Leaving")
    options.progress(`Leaving the hub at ${identity.address} as ${identity.name}`);
  const counts = await clearCluster(options);
  const told = identity
    ? await tellHub(options, identity)
    : { hubTold: false, remaining: stillListed("NAME") };
  await amendIdentity(options, (now) => (now.state === "Leaving" ? tombstoneOf(now, told.hubTold) : now));
  await removeUninstallGuard(options.kube);
  return { name: identity?.name, ...counts, ...told };
}
