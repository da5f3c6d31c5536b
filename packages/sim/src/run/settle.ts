import { findCondition } from "@fleetward/shared/api/conditions";
import { MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import { ANNOTATION, LABEL } from "@fleetward/shared/api/names";
import { publicKeyOf } from "@fleetward/shared/link/member-key";
import { excesses, isAwayFromHome, shortfalls } from "../reference/shortfalls.ts";
import {
  MEMBERS,
  MOVING,
  OBJECTS,
  PLACEMENT_NAMES,
  placementFor,
  planOf,
  type PlacementName,
} from "../reference/wishes.ts";
import { checkReady, createPlacement, edit, join, leave } from "../workload/actions.ts";
import { orphansOf, pickOrphans } from "../workload/backup.ts";
import { identityOf, recordOf } from "../workload/membership.ts";
import { letAllGo } from "../workload/standstills.ts";
import type { Rig } from "../rig/rig.ts";

/** Longer than any wait that the manual names. */
const PATIENCE_MS = 20 * 60_000;
/** Longer than a status is held back, or a stored copy put off. */
const COOLING_MS = 8000;
/** Longer than a watch stays open. */
const QUIET_MS = 40_000;

const NOT_HOME = "homing is not on its preferred member";

function isKnownToHub(rig: Rig, member: string): boolean {
  const { state, key, nextKey } = identityOf(rig, member) ?? {};
  const registered = recordOf(rig, member)?.spec.publicKey;
  return state === "Joined" && [key, nextKey].some((one) => one && publicKeyOf(one) === registered);
}

/** Does what the manual says to do after a restore, or after a leave that was cut short. Gives what it waits for. */
async function mendMembership(rig: Rig, member: string): Promise<string | undefined> {
  const wish = rig.user.wishes.members[member];
  const state = identityOf(rig, member)?.state;
  if (!wish) return undefined;
  const { isJoined } = wish;
  if (isJoined && isKnownToHub(rig, member)) {
    await rig.user.describe(member);
    return undefined;
  }
  if (isJoined && state !== "Joined" && !rig.round.isRestored && !rig.round.leaving.has(member))
    return `${member} has not joined`;
  if (isJoined && !rig.round.isRestored && !rig.round.leaving.has(member))
    return `the hub does not know the key of ${member}`;
  if (!isJoined && (state ?? "Left") === "Left" && !recordOf(rig, member) && !rig.round.leaving.has(member))
    return undefined;
  if (!(await leave(rig, member))) return `${member} cannot leave`;
  await rig.user.hub.delete(MEMBER_CLUSTERS, { name: member });
  if (isJoined) await join(rig, member);
  await rig.world.sleep(15_000);
  return `${member} is not as wished`;
}

/** Puts right what only a person can. Mistyped selectors stay, and their removals are approved. */
async function tidyUp(rig: Rig): Promise<void> {
  const { user, round } = rig;
  const { members, objects } = user.wishes;
  await letAllGo(rig);
  await user.wish((wishes) => Object.assign(wishes, { omission: "intact", isChartBroken: false }));
  await user.annotate("staged", { [ANNOTATION.paused]: null });
  if (round.isUndone || round.isRestored || objects["staged/web"]?.isBroken) await edit(rig, "staged/web");
  for (const id of MOVING.map((name) => `${name}/web`)) if (objects[id]?.isBroken) await edit(rig, id);
  // A drained member keeps what nobody can take over, and a placement that selects nothing takes nothing over.
  if (Object.values(members).some(({ isDrained }) => isDrained))
    await user.wish(({ placements }) =>
      Object.values(placements).forEach((one) => one.typo === "resources" && delete one.typo),
    );
  if (Object.values(members).filter(({ isJoined, isDrained }) => isJoined && !isDrained).length < 2)
    for (const member of Object.values(members)) member.isDrained = false;
}

function shouldBeReady({ user: { wishes } }: Rig, name: PlacementName): boolean {
  const running = MEMBERS.filter(
    (member) =>
      wishes.members[member]?.isJoined && OBJECTS.some((id) => placementFor(wishes, member, id) === name),
  );
  return running.length >= (planOf(name).count ?? 1);
}

function isBound({ world }: Rig, name: PlacementName): boolean {
  return world.hub.api.store
    .all()
    .some(
      ([, { kind, metadata }]) => kind === "ResourceBinding" && metadata.labels?.[LABEL.placement] === name,
    );
}

function giveUp(rig: Rig, wait: string): void {
  for (const name of PLACEMENT_NAMES) {
    const { status, reason, message } = findCondition(rig.user.stored(name), "Ready") ?? {};
    if (status && status !== "True") rig.trace.note("user", `${name} says ${reason}: ${message}`);
  }
  rig.breach(wait === NOT_HOME ? "work returns" : "the fleet settles", wait);
}

/** Does a person's part once, and gives what is still not as wished. */
async function attend(rig: Rig): Promise<string[]> {
  const { user, survey } = rig;
  const waits: string[] = [];
  for (const name of PLACEMENT_NAMES) {
    const orphans = rig.round.isRestored ? orphansOf(rig, name) : [];
    const isLost = orphans.length > 0 || (rig.round.isRestored && isBound(rig, name));
    if ((user.wishes.slipped.placements[name] || isLost) && !user.wishes.placements[name])
      await createPlacement(rig, name);
    if (rig.round.isRestored) await pickOrphans(rig, name);
    waits.push(...orphans.map((member) => `${name} is orphaned on ${member}`));
    if (!user.wishes.placements[name] && (user.stored(name) || isBound(rig, name)))
      waits.push(`${name} is not gone, or has left a binding`);
    waits.push(...shortfalls(user.wishes, survey, name));
  }
  waits.push(...excesses(user.wishes, survey));
  if (isAwayFromHome(user.wishes, survey)) waits.push(NOT_HOME);
  if (waits.length === 0) {
    for (const name of PLACEMENT_NAMES)
      if (shouldBeReady(rig, name) && !(await checkReady(rig, name))) waits.push(`${name} is not Ready`);
  }
  if (waits.length === 0) return waits;
  const phase = user.stored("staged")?.status?.rollout?.phase;
  // An undo that the hub reads together with a later edit wins over it.
  const isStillUndone =
    rig.round.isUndone && phase === "Complete" && shortfalls(user.wishes, survey, "staged").length > 0;
  if (phase === "Failed" || isStillUndone) await edit(rig, "staged/web");
  for (const name of PLACEMENT_NAMES) if (user.stored(name)) await user.approve(name);
  return waits;
}

/** Ends every fault. The fleet must then come to be as wished, and stop writing. */
export async function settle(rig: Rig, quietMs = QUIET_MS): Promise<void> {
  const { world, trace } = rig;
  const deadline = world.clock.elapsed() + PATIENCE_MS;
  const allWrites = (): number => rig.writes.values().reduce((sum, count) => sum + count, 0);
  rig.heal();
  await tidyUp(rig);
  for (let pauseMs = 2000; !rig.failure; pauseMs = Math.min(pauseMs * 1.3, 30_000)) {
    await world.sleep(pauseMs);
    const waits: string[] = [];
    for (const member of MEMBERS) waits.push((await mendMembership(rig, member)) ?? "");
    if (!waits.some(Boolean)) waits.push(...(await attend(rig)));
    let [wait] = waits.filter(Boolean);
    if (!wait) {
      await world.sleep(COOLING_MS);
      const before = allWrites();
      await world.sleep(quietMs);
      if (allWrites() === before && (await attend(rig)).length === 0) break;
      wait = "the agents keep writing";
    }
    trace.note("user", `waits: ${wait}`);
    if (world.clock.elapsed() > deadline) giveUp(rig, wait);
  }
  rig.user.wishes.slipped = { objects: {}, placements: {} };
  rig.settled();
}
