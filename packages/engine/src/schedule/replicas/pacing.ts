import { conditionHolds } from "@fleetward/shared/api/conditions";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import type { MemberProblem } from "@fleetward/shared/api/placement";
import type { Share } from "@fleetward/shared/api/replicas";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { counted } from "@fleetward/shared/data/plural";
import { describeKey } from "@fleetward/shared/kube/object-key";
import { positionDuring } from "../../render/bounds.ts";
import { isDuplicating, type Division } from "./division.ts";
import { nextSteps, withoutShift, type MemberReplicas, type Step } from "./shift.ts";

export interface Circumstances {
  /** The bindings that are not withdrawn. */
  bindings: readonly ResourceBinding[];
  /** By member: what it runs for the placement that this one takes over from. */
  inherited?: ReadonlyMap<string, Share[]> | undefined;
  /** Whether the move off a member has begun, or needs no approval. */
  isLetGo: (binding: ResourceBinding) => boolean;
  isHealthy: (binding: ResourceBinding) => boolean;
  isHeldStill?: (member: string) => boolean;
  isReachable?: (member: string) => boolean;
}

/** By workload: what each member runs, beside what the division gives it. */
export function replicasByWorkload(
  { byMember, accounts }: Division,
  now: Circumstances,
): Map<string, MemberReplicas[]> {
  const counts = new Map(accounts.map(({ object }): [string, MemberReplicas[]] => [object, []]));
  if (counts.size === 0) return counts;
  const fixed = new Set(
    accounts.flatMap(({ object, portions }) =>
      portions.flatMap(({ member, isFixed }) => (isFixed ? `${object} ${member}` : [])),
    ),
  );
  const bindings = new Map(now.bindings.map((binding) => [binding.spec.member, binding]));
  for (const member of new Set([...byMember.keys(), ...bindings.keys()])) {
    const [binding, leaving] = [bindings.get(member), !byMember.has(member)];
    const [had, given] = [now.inherited?.get(member) ?? binding?.spec.shares, byMember.get(member)].map(
      (shares) => new Map(shares?.map((share) => [share.object, share])),
    );
    const letGo = leaving && binding && now.isLetGo(binding);
    const isHeldStill = now.isHeldStill?.(member) === true;
    const isLost = leaving && !conditionHolds(binding, CONDITION.healthy);
    const isFree = !isHeldStill && now.isReachable?.(member) === true;
    for (const { object, total } of accounts) {
      const [before, share] = [had?.get(object), given?.get(object)];
      const wanted = leaving || share?.omitted ? 0 : share?.replicas;
      if (wanted === undefined) continue;
      const runs = before?.omitted ? 0 : (before?.replicas ?? (isDuplicating(binding) ? total : 0));
      const keeps = letGo ? 0 : (before?.fallsTo ?? runs);
      const unproven = Boolean(before?.rose && binding && !now.isHealthy(binding));
      const mayCover = isFree && wanted > 0 && !fixed.has(`${object} ${member}`);
      const standing = { leaving, unproven, isHeldStill, isLost, mayCover };
      counts.get(object)?.push({ member, runs, keeps, wanted, ...standing, position: before?.position });
    }
  }
  return counts;
}

/** An omitted workload keeps an ordinary share for as long as its replicas have to stay. */
function afterStep(share: Share, step: Step | undefined, count: MemberReplicas | undefined): Share {
  const { object, path, omitted } = share;
  if (!step || (omitted && step.replicas === 0)) return share;
  const position = positionDuring(share, step.replicas, count?.position);
  return { object, path, ...step, ...(position && { position }) };
}

/** The division as far as it may go for now, and which shares wait for which. `held` lets no replica move. */
export function paced(
  division: Division,
  counts: ReadonlyMap<string, MemberReplicas[]>,
  held: boolean,
): Division & { waits: MemberProblem[] } {
  const steps = new Map(
    [...counts].map(([object, all]) => [object, nextSteps(held ? withoutShift(all) : all)]),
  );
  const byId = new Map(
    [...counts].flatMap(([object, all]) => all.map((count) => [`${object} ${count.member}`, count])),
  );
  const byMember = new Map<string, Share[]>();
  for (const [member, shares] of division.byMember) {
    const next = (share: Share): Share =>
      afterStep(share, steps.get(share.object)?.get(member), byId.get(`${share.object} ${member}`));
    byMember.set(member, shares.map(next));
  }
  const waits = [...steps].flatMap(([object, step]) => {
    const risen = [...step].flatMap(([member, { rose }]) => (rose ? member : [])).join(", ");
    return [...step]
      .filter(([, { fallsTo }]) => fallsTo !== undefined)
      .map(([member, { replicas, fallsTo }]) => ({
        member,
        object: describeKey(object),
        reason: REASON.failingOver,
        message: `it keeps ${counted(replicas, "replica")}, and falls to ${fallsTo} once these are healthy: ${risen}`,
      }));
  });
  // A move that is held takes no resources.
  const moves = division.moves.filter(({ member, object }) => {
    const { replicas, fallsTo = replicas } = steps.get(object)?.get(member) ?? {};
    return !held || fallsTo !== byId.get(`${object} ${member}`)?.keeps;
  });
  return { ...division, byMember, moves, waits };
}
