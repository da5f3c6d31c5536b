// Decides on a placement's members and shares, and on which moves must wait.
import { ANNOTATION } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import { isDivided } from "@fleetward/shared/api/replicas";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { MoveCause, Returning, Setback } from "@fleetward/shared/api/scheduling";
import { overridesOverLimit } from "@fleetward/shared/api/selector-cost";
import { nameKey } from "@fleetward/shared/kube/resource";
import type { Target } from "../render/target.ts";
import { claimsIn, dataMoveOf, toHeldMove, type ClaimsMemo } from "./data-move.ts";
import { standstillOf } from "../standstill/standstill.ts";
import { isReachable, type MemberHealth } from "../status/up-to-date.ts";
import { boundAt, type Move, type PickInput } from "./input.ts";
import { locationsOf, needsLocations, type Neighbourhood } from "./locations.ts";
import { leaderInput, type Findings, type Leader } from "./current-picks.ts";
import { pickMembers, type Picks } from "./pick.ts";
import { couldStartMove, inheritedMove, nextRename, volumeLocations } from "./renames.ts";
import type { Division } from "./replicas/division.ts";
import { paced, replicasByWorkload } from "./replicas/pacing.ts";
import { shiftOf, type MemberReplicas } from "./replicas/shift.ts";
import { nextReturning } from "./returns.ts";
import { nextSetbacks } from "./setbacks.ts";
import { draftDivision, type Assigned, type SharesView } from "./shares.ts";
import { activeBindings } from "./view.ts";

/** All that a decision reads of the hub. */
export interface DecisionView extends SharesView {
  targets: {
    for(binding: ResourceBinding): Pick<Target, "manifests" | "isFinished" | "hasFailedChart"> | undefined;
  };
  revisions: { isRead(key: string, pin: string): boolean };
  /** The members that have told this leader what they run. */
  memberPlacements: { get(member: string): unknown };
  claimsMemo: ClaimsMemo;
  healthOf(binding: ResourceBinding): MemberHealth;
}

/** What one pass over one placement is to bring about. */
export interface Decision {
  key: string;
  placement: Placement;
  picks: Picks;
  division: ReturnType<typeof paced> | undefined;
  /** Whether the replicas have yet to be divided, because the objects are not known. */
  undivided: boolean;
  findings: Findings;
  /** What the placement's status is to keep, before the bindings change. */
  memory: { setbacks: Setback[]; returning: Returning[] };
  /** Whether a change to the placement's objects could change the decision. */
  followsObjects: boolean;
}

const UNREAD = "its objects are being read";

/** Why each bound member that is not picked leaves. */
export function causesOf({ replaced, surplus, unmatched }: Picks): Map<string, MoveCause> {
  return new Map([
    ...replaced,
    ...surplus.map((member) => [member, "Surplus"] as const),
    ...unmatched.map((member) => [member, "Unmatched"] as const),
  ]);
}

/** Whoever set `failover.after` has agreed to its moves, and a stand-in that is called off never had the data. */
function needsNoApproval(cause: MoveCause): boolean {
  return cause === "Failover" || cause === "CalledOff";
}

/** A member that is about to dial may run the placement already, as after a restore without its bindings. */
function awaitedReport(view: DecisionView, { candidates }: PickInput, picks: Picks): string | undefined {
  if (candidates.every(({ name, shared }) => shared || !picks.newcomers.includes(name))) return undefined;
  const late = candidates.find(
    ({ name, barred, reachable }) => !barred && reachable !== false && !view.memberPlacements.get(name),
  );
  return late && `${late.name} has yet to say what it runs`;
}

/** The move that would part work from its volumes, if it has any. `replicas` is undefined without a division. */
function riskyMove(
  { bindings, selections }: DecisionView,
  placement: Placement,
  picks: Picks,
  replicas: Map<string, MemberReplicas[]> | undefined,
  inherited: Move | undefined,
): Move | undefined {
  const key = nameKey(placement.metadata);
  const live = selections.current(key)?.intended;
  const leaving = new Map(
    [...causesOf(picks)].filter(([member, cause]) => bindings.get(key, member)?.spec.replacedFor !== cause),
  );
  const shifts = [...(replicas ?? [])].flatMap(([object, counts]) => {
    const shift = shiftOf(counts);
    return shift && live && claimsIn(live, [object]).length > 0 ? shift : [];
  });
  // Without a division, nothing tells which replicas would take the place of those that leave.
  const undecided = [...leaving].flatMap(([member, cause]) => (needsNoApproval(cause) ? [] : member));
  if (!replicas && undecided.length > 0 && picks.picked.length > 0) shifts.push({ from: undecided, to: [] });
  if (inherited) shifts.push(inherited);
  return dataMoveOf({
    leaving,
    newcomers: picks.newcomers,
    picked: picks.picked,
    boundAt: (member) => boundAt(bindings.get(key, member)),
    counted: placement.spec.clusters.count !== undefined,
    shifts,
  });
}

/** Holds a move of work that has volumes, or may have, unless exactly that move is approved. */
function holdOf(view: DecisionView, placement: Placement, move: Move, draft?: Division): Partial<Findings> {
  const key = nameKey(placement.metadata);
  const { intended: live, hasUnknown } = view.selections.current(key) ?? {};
  if (hasUnknown) return { held: move, unknown: "an envelope or Chart of it cannot be read" };
  if (!live || !draft) return { held: move, unknown: UNREAD };
  // An override, or the revision that a member is pinned to, may have volumes that the hub's objects lack.
  if (overridesOverLimit(view.overrides.of(key)))
    return { held: move, unknown: "its Overrides are over a limit" };
  const bindings = move.from.map((member) => view.bindings.get(key, member));
  // A member has no target while its revision is being read, or cannot be. Its volumes are then not known.
  const pins = placement.spec.rollout ? bindings.flatMap((binding) => binding?.spec.revision ?? []) : [];
  if (pins.some((pin) => !view.revisions.isRead(key, pin))) return { held: move, unknown: UNREAD };
  const running = bindings.flatMap((binding) => (binding && view.targets.for(binding)) ?? []);
  if (running.some(({ isFinished }) => !isFinished)) return { held: move, unknown: UNREAD };
  if (running.some(({ hasFailedChart }) => hasFailedChart))
    return { held: move, unknown: "a Chart of it fails for a member that would leave" };
  const sets = new Set([live, ...running.map(({ manifests }) => manifests)]);
  const claims = [...sets].flatMap((manifests) => claimsIn(manifests, manifests.keys(), view.claimsMemo));
  if (claims.length === 0) return {};
  const scope = bindings.map((binding) => (binding ?? placement).metadata.uid);
  const heldMove = toHeldMove(move, claims, scope);
  const approved = placement.metadata.annotations?.[ANNOTATION.approvedMove] === heldMove.token;
  return approved ? { approved } : { held: move, heldMove };
}

export function decide(
  view: DecisionView,
  placement: Placement,
  leader: Leader,
  neighbourhood: Neighbourhood,
  assigned: Assigned,
): Decision {
  const [key, last] = [nameKey(placement.metadata), leader.schedule?.findings];
  const rename = nextRename(view, key, last?.rename, last ? undefined : placement.status?.heldMove);
  const isLocating = rename !== undefined || needsLocations(view, placement);
  const locations = isLocating ? locationsOf(view, placement, neighbourhood) : undefined;
  const volumes = rename && locations && volumeLocations(locations, rename);
  const noMove: Move = { from: [], to: [] };
  const findings: Findings = { locations, volumes, rename: volumes?.heldOn ?? rename, held: noMove };

  const given = locations?.shares.size ? locations.shares : assigned.given;
  const draftFor = (picks: Picks): Division | undefined =>
    draftDivision(view, placement, picks, { ...assigned, given });
  const replicasIn = (draft: Division, picks: Picks): Map<string, MemberReplicas[]> => {
    const causes = causesOf(picks);
    return replicasByWorkload(draft, {
      bindings: activeBindings(view, key),
      inherited: volumes?.shares,
      isLetGo: ({ spec }) => {
        const cause = causes.get(spec.member);
        return !cause || cause === spec.replacedFor || needsNoApproval(cause);
      },
      isHealthy: (binding) => view.healthOf(binding) === "healthy",
      isHeldStill: (member) => standstillOf(placement, view.members.get(member), leader.now) !== undefined,
      isReachable: (member) => isReachable(view.members.get(member)),
    });
  };

  const input = leaderInput(view, placement, leader, findings);
  let picks = pickMembers(input);
  const unknown = isLocating && !locations ? UNREAD : awaitedReport(view, input, picks);
  const bound = input.candidates.filter((member) => member.bound).map(({ name }) => name);
  const picksBlindly = unknown && input.count && picks.newcomers.length > 0 && bound.length === 0;
  const inherited = volumes && inheritedMove(view, placement, picks, volumes);
  let draft: Division | undefined;
  if (picksBlindly || (rename && !locations && couldStartMove(view, placement, rename)))
    Object.assign(findings, { unknown, held: { from: bound, to: picks.newcomers } });
  else {
    draft = draftFor(picks);
    const move = riskyMove(view, placement, picks, draft && replicasIn(draft, picks), inherited);
    if (move) Object.assign(findings, holdOf(view, placement, move, draft));
  }

  const isHeld = findings.held !== noMove;
  if (isHeld) picks = pickMembers(leaderInput(view, placement, leader, findings));
  // No binding has the replicas that an inherited move would shift, so any division would give them to the others.
  const isStuck = isHeld && inherited !== undefined;
  if (isHeld && draft) draft = isStuck && input.divided ? undefined : draftFor(picks);
  const division = draft && paced(draft, replicasIn(draft, picks), isHeld);
  const isBound = picks.picked.length > 0 && picks.picked.every((member) => view.bindings.get(key, member));
  if (locations && isBound && !isStuck && !findings.unknown) findings.rename = undefined;
  const undivided = isDivided(placement.spec) && !division;
  const followsObjects = isHeld || rename !== undefined;
  const setbacks = picks.rebalancing ? [] : nextSetbacks(input, picks.replaced);
  const memory = { setbacks, returning: nextReturning(input) };
  return { key, placement, picks, division, undivided, findings, memory, followsObjects };
}
