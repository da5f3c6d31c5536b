import { conditionHolds } from "@fleetward/shared/api/conditions";
import { MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import { ANNOTATION, CONDITION, MEMBER_NAMESPACE } from "@fleetward/shared/api/names";
import { unless } from "@fleetward/shared/kube/api-error";
import { SECRETS } from "@fleetward/shared/kube/resource";
import { shortfalls } from "../reference/shortfalls.ts";
import {
  CANARY,
  MEMBERS,
  MOVING,
  namespaceOf,
  OBJECTS,
  PLACEMENT_NAMES,
  planOf,
  type PlacementName,
  type Wishes,
} from "../reference/wishes.ts";
import { TOKEN_SECRET, type Rig } from "../rig/rig.ts";
import type { StepKind } from "../rig/steps.ts";
import { backUp } from "./backup.ts";
import { resourceOf, stubOf } from "../rig/manifests.ts";
import { giveToken, identityOf, recordOf, runOnMember } from "./membership.ts";
import { STANDSTILL_ACTIONS } from "./standstills.ts";

const OTHERS = MEMBERS.filter((member) => member !== CANARY);
const PACKED = OBJECTS.filter((id) => namespaceOf(id) === "packed");
const MISTYPED = ["shop", "packed", "charted", "roaming"];
const COPIES = MEMBERS.flatMap((member) =>
  ["shop/one", "shop/web", "staged/one", "shared/one"].map((id) => `${id} on ${member}`),
);

/** Writes a new version of an object, and creates it if need be. */
export function edit({ user }: Rig, id: string, isBroken = false): Promise<void> {
  return user.wish(({ objects, slipped }) => {
    // A pack that lost most of its objects gets them all back. With only some, the loss would count as small.
    const others = PACKED.includes(id) && !objects[id] ? PACKED.filter((other) => !objects[other]) : [];
    for (const one of new Set([id, ...others])) {
      const team = objects[one]?.team ?? namespaceOf(one).replace("shared", "left");
      objects[one] = { version: ++user.version, team, isBroken };
      delete slipped.objects[one];
    }
  });
}

export async function createPlacement({ user, round }: Rig, name: PlacementName): Promise<void> {
  // An apply would only edit one that is still being deleted. And a new `shop` knows nothing of what the last one omitted.
  if (user.stored(name) || (name === "shop" && user.wishes.omission === "mistyped")) return;
  round.isShopNew ||= name === "shop";
  await user.wish(({ placements, slipped }) => {
    placements[name] = {};
    delete slipped.placements[name];
  });
}

function setTypo(typo: "resources" | "clusters" | undefined): StepKind["run"] {
  return ({ user }, name) =>
    user.wish(({ placements }) => Object.assign(placements[name as PlacementName] ?? {}, { typo }));
}

function describeMember(change: Partial<Wishes["members"][string]>): StepKind["run"] {
  return async (rig, member) => {
    if (!recordOf(rig, member)) return;
    Object.assign(rig.user.wishes.members[member] ?? {}, change);
    await rig.user.describe(member);
  };
}

export async function join(rig: Rig, member: string): Promise<void> {
  const state = identityOf(rig, member)?.state;
  if (
    (state && state !== "Left") ||
    rig.user.wishes.members[member]?.isJoined ||
    rig.world.cluster(member).down.aborted
  )
    return;
  await rig.user.hub.delete(MEMBER_CLUSTERS, { name: member });
  rig.user.wishes.members[member] = { isJoined: true, hasTypo: false, isDrained: false };
  rig.round.changedMembers.add(member);
  await giveToken(rig, member);
}

export async function leave(rig: Rig, member: string): Promise<boolean> {
  if (rig.world.cluster(member).down.aborted) return false;
  Object.assign(rig.user.wishes.members[member] ?? {}, { isJoined: false });
  rig.round.changedMembers.add(member);
  rig.round.leaving.delete(member);
  rig.referee.leaves(member);
  // A member that has never joined would use its token as soon as it had left.
  await rig.world.client(member).delete(SECRETS, { name: TOKEN_SECRET.name, namespace: MEMBER_NAMESPACE });
  const hasLeft = await runOnMember(rig, member, "leave");
  if (!hasLeft) rig.round.leaving.add(member);
  return hasLeft;
}

function whyNotReady({ user, round, survey }: Rig, name: PlacementName): string | undefined {
  const isExcused = (member: string, id: string): boolean =>
    round.tampered.has(`${id} on ${member}`) ||
    round.changedMembers.has(member) ||
    // One that has left may still count as picked.
    (planOf(name).count !== undefined && round.changedMembers.size > 0) ||
    round.isRestored ||
    (name === "staged" && round.isUndone);
  return shortfalls(user.wishes, survey, name, isExcused)[0];
}

/** Asks `fleetward status`, and holds a Ready against what members really run. */
export async function checkReady(rig: Rig, name: PlacementName): Promise<boolean> {
  if (!(await rig.user.status(name))?.ready) return false;
  const fault = whyNotReady(rig, name);
  if (fault) rig.breach("Ready is never said falsely", `${name} is Ready, but ${fault}`);
  return true;
}

/** Asks just when the answer could be false: where the stored condition says Ready, and members are not. */
export async function checkStaleReady(rig: Rig): Promise<void> {
  for (const name of PLACEMENT_NAMES)
    if (conditionHolds(rig.user.stored(name), CONDITION.ready) && whyNotReady(rig, name))
      await checkReady(rig, name);
}

function tamper(change: "edit" | "delete"): StepKind["run"] {
  return async ({ world, round }, place) => {
    const [id = "", member = ""] = place.split(" on ");
    const [kube, stub] = [world.client(member), stubOf(id)];
    if (world.cluster(member).down.aborted) return;
    round.tampered.add(place);
    if (change === "delete") await kube.delete(resourceOf(stub), stub.metadata);
    else
      await unless(
        [404],
        kube.patch(
          resourceOf(stub),
          stub.metadata,
          { metadata: { labels: { team: "nobody" } } },
          { manager: "kubectl-edit" },
        ),
      );
  };
}

/** What the user does. Each needs the hub's API server. */
export const ACTIONS: Record<string, StepKind> = {
  edit: { weight: 24, targets: OBJECTS, run: (rig, id) => edit(rig, id) },
  "release-broken": { weight: 2, targets: ["staged/web"], run: (rig, id) => edit(rig, id, true) },
  "edit-broken": { weight: 2, targets: MOVING, run: (rig, name) => edit(rig, `${name}/web`, true) },
  delete: {
    weight: 5,
    targets: [
      "shop/one",
      "shop/login",
      "shop/web",
      "shop/data",
      "shop/private",
      "packed/extra",
      "charted/extra",
      "shared/two",
    ],
    run: ({ user }, id) =>
      user.wish(({ objects, slipped }) => [objects, slipped.objects].forEach((from) => delete from[id])),
  },
  unlabel: {
    weight: 3,
    targets: ["shop/one", "shop/two", "shop/data"],
    run: ({ user }, id) =>
      user.wish(
        ({ objects: { [id]: source } }) => source && (source.team = source.team === "shop" ? "shpo" : "shop"),
      ),
  },
  "hand-over": {
    weight: 4,
    targets: ["shared/one", "shared/two"],
    run: ({ user }, id) =>
      user.wish(
        ({ objects: { [id]: source } }) =>
          source && (source.team = source.team === "left" ? "right" : "left"),
      ),
  },
  "shrink-pack": {
    weight: 1,
    run: ({ user }) =>
      user.wish(({ objects, slipped }) => {
        if (!PACKED.slice(0, 4).every((id) => objects[id])) return;
        for (const id of PACKED.slice(1).filter((id) => objects[id])) {
          slipped.objects[id] = objects[id];
          delete objects[id];
        }
      }),
  },
  "delete-placement": {
    weight: 3,
    targets: PLACEMENT_NAMES,
    run: ({ user }, name) =>
      user.wish(
        ({ placements, slipped }) =>
          placements[name as PlacementName] &&
          [placements, slipped.placements].forEach((from) => delete from[name as PlacementName]),
      ),
  },
  "create-placement": {
    weight: 6,
    targets: PLACEMENT_NAMES,
    run: (rig, name) => createPlacement(rig, name as PlacementName),
  },
  "break-chart": {
    weight: 2,
    amounts: [0, 1],
    run: ({ user }, _, on) => user.wish((wishes) => (wishes.isChartBroken = on === 1)),
  },
  "move-tags": { weight: 1, run: ({ world }) => world.charts.pushes++ },
  "mistype-resources": { weight: 2, targets: MISTYPED, run: setTypo("resources") },
  "mistype-clusters": { weight: 2, targets: MISTYPED, run: setTypo("clusters") },
  "correct-placement": { weight: 5, targets: MISTYPED, run: setTypo(undefined) },
  tune: {
    weight: 3,
    amounts: [0, 1, 1],
    run: ({ user }, _, on) => user.wish((wishes) => (wishes.tuning = on ? ++user.version : undefined)),
  },
  "set-omission": {
    weight: 5,
    targets: ["intact", "mistyped", "mistyped", "deleted"],
    // The hub remembers an omission only once it has seen it at work.
    run: ({ user, round }, state) =>
      (state === "intact" || !round.isShopNew) &&
      user.wish((wishes) => (wishes.omission = state as Wishes["omission"])),
  },
  "mistype-member": { weight: 2, targets: OTHERS, run: describeMember({ hasTypo: true }) },
  drain: { weight: 2, targets: OTHERS, run: describeMember({ isDrained: true }) },
  "correct-member": { weight: 4, targets: OTHERS, run: describeMember({ hasTypo: false, isDrained: false }) },
  rebalance: {
    weight: 1,
    run: ({ user }) => user.annotate("roaming", { [ANNOTATION.rebalance]: String(++user.version) }),
  },
  approve: {
    weight: 10,
    targets: ["shop", "packed", "charted", "staged", "staged", "roaming", "left"],
    run: ({ user }, name) => user.approve(name as PlacementName),
  },
  pause: {
    weight: 1,
    amounts: [0, 1],
    run: ({ user }, _, on) => user.annotate("staged", { [ANNOTATION.paused]: on ? "true" : null }),
  },
  undo: {
    weight: 1,
    async run({ user, referee, round }) {
      const revision = user.stored("staged")?.status?.rollout?.previous;
      if (revision === undefined) return;
      referee.askedToGoBack("staged");
      round.isUndone = true;
      await user.annotate("staged", { [ANNOTATION.undo]: `${revision}@${++user.version}` });
    },
  },
  ...STANDSTILL_ACTIONS,
  status: {
    weight: 14,
    targets: PLACEMENT_NAMES,
    run: (rig, name) => checkReady(rig, name as PlacementName),
  },
  join: { weight: 3, targets: OTHERS, run: join },
  leave: { weight: 1, targets: OTHERS, run: leave },
  "rotate-key": { weight: 1, targets: OTHERS, run: (rig, member) => runOnMember(rig, member, "rotate-key") },
  "edit-on-member": { weight: 2, targets: COPIES, run: tamper("edit") },
  "delete-on-member": { weight: 3, targets: COPIES, run: tamper("delete") },
  "back-up": { weight: 2, run: (rig) => (rig.restore = backUp(rig)) },
  "restore-etcd": {
    weight: 0.5,
    amounts: [0, 1],
    run: (rig, _, isBumped) => rig.restore?.(isBumped ? "etcd, bumped" : "etcd"),
  },
  "restore-objects": { weight: 0.5, run: (rig) => rig.restore?.("objects") },
};
