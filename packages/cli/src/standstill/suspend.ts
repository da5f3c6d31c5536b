import { describeSuspension } from "@fleetward/engine/standstill/standstill";
import { findCondition } from "@fleetward/shared/api/conditions";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CONDITION } from "@fleetward/shared/api/names";
import {
  describePlacement,
  placementKind,
  type Placement,
  placementArgument,
} from "@fleetward/shared/api/placement";
import { UserError } from "@fleetward/shared/errors";
import { ownUsername } from "@fleetward/shared/kube/cluster-facts";
import { parseNameKey } from "@fleetward/shared/kube/resource";
import { systemClock } from "@fleetward/shared/runtime/clock";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { timestamp } from "@fleetward/shared/runtime/time";
import { pollUntil } from "@fleetward/shared/runtime/wait";
import type { GlobalFlags } from "../cluster/flags.ts";
import { requireHub } from "../cluster/hub.ts";
import { AgentProbe } from "../cluster/lease.ts";
import { resolveOnHub } from "../cluster/placements.ts";
import { editSpec, type Subject } from "../cluster/spec-edit.ts";
import { memberSubject } from "../members/edit.ts";
import { print } from "../terminal/output.ts";

const CONFIRM_MS = 30_000;

interface SuspendFlags extends GlobalFlags {
  member?: string;
  reason?: string;
}

/** `argument` is how a command names it. */
type Suspendable = Subject<Placement | MemberCluster> & { argument: string };

async function subjectOf(kube: Kube, name: string | undefined, flags: SuspendFlags): Promise<Suspendable> {
  if (flags.member !== undefined) {
    await requireHub(kube);
    return { ...memberSubject(flags.member), argument: `--member ${flags.member}` };
  }
  const key = await resolveOnHub(kube, name ?? "", flags);
  const title = describePlacement(key);
  const missing = (): UserError => new UserError(`${title} is gone, so it is too late for that`);
  return {
    resource: placementKind(key),
    name: parseNameKey(key),
    title,
    missing,
    argument: placementArgument(key),
  };
}

/** Whether the hub agent has seen this generation, or a later one. */
async function isSeen(
  kube: Kube,
  { resource, name, missing }: Suspendable,
  generation = 0,
): Promise<boolean> {
  const object = await kube.get(resource, name);
  if (!object) throw missing();
  return (findCondition(object, CONDITION.suspended)?.observedGeneration ?? 0) >= generation;
}

export async function suspend(kube: Kube, name: string | undefined, flags: SuspendFlags): Promise<void> {
  const subject = await subjectOf(kube, name, flags);
  const [by, agent] = await Promise.all([ownUsername(kube), new AgentProbe(kube).look()]);
  const wanted = { by, at: timestamp(agent.now), reason: flags.reason };
  const { object, changed } = await editSpec(kube, subject, ({ spec }) =>
    spec.suspend ? undefined : { suspend: wanted },
  );
  const { title, argument } = subject;
  if (!object.spec.suspend)
    throw new UserError(
      `this hub is too old to suspend, so ${title} is not suspended; upgrade the hub chart`,
    );
  // Watches keep no order among themselves, so an edit that follows at once could otherwise overtake the suspension.
  const seen = (): Promise<boolean> => isSeen(kube, subject, object.metadata.generation);
  if (agent.state !== "absent" && !(await pollUntil(systemClock, seen, CONFIRM_MS))) {
    throw new UserError(
      `the suspension of ${title} is stored, but the hub agent has not confirmed it, and may still send changes; see \`fleetward doctor\``,
    );
  }
  print([
    changed ? `Suspended ${title}.` : `No change: ${title} was ${describeSuspension(object.spec.suspend)}.`,
    `Nothing new is sent or removed until you run \`fleetward resume ${argument}\`.`,
  ]);
}

export async function resume(kube: Kube, name: string | undefined, flags: SuspendFlags): Promise<void> {
  const subject = await subjectOf(kube, name, flags);
  const { object, changed } = await editSpec(kube, subject, ({ spec }) => spec.suspend && { suspend: null });
  const deletion = object.metadata.deletionTimestamp ? " It was deleted meanwhile, and now goes." : "";
  print([changed ? `Resumed ${subject.title}.${deletion}` : `No change: ${subject.title} is not suspended.`]);
}
