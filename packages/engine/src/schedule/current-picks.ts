// Where a placement is meant to be at this moment, given what the last pass over it found.
import type { Problem } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import type { MemberProblem, Placement } from "@fleetward/shared/api/placement";
import { isDivided } from "@fleetward/shared/api/replicas";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { HeldMove } from "@fleetward/shared/api/scheduling";
import { nameKey } from "@fleetward/shared/kube/resource";
import { heldMoveProblem } from "./data-move.ts";
import { pickInput, type LeaderView, type Move, type PickInput } from "./input.ts";
import type { Locations } from "./locations.ts";
import { pickMembers } from "./pick.ts";
import type { Rename } from "./renames.ts";
import type { FleetView } from "./view.ts";

/** What a decision found, for the next one and for the picks in between. */
export interface Findings {
  locations: Locations | undefined;
  /** Where the volumes are, while the placement may be a renamed one. */
  volumes: Locations | undefined;
  rename: Rename | undefined;
  /** What may not begin yet. */
  held: Move;
  /** Set if `held` waits for a person. */
  heldMove?: HeldMove;
  /** Set if `held` waits for something to be known, and says what. */
  unknown?: string;
  /** Whether the move rests on the placement's approval, because the bindings do not record it yet. */
  approved?: boolean;
}

/** What the leader remembers of one placement between passes. */
export interface Schedule {
  findings: Findings;
  /** Whether a change to the placement's objects could change the last decision. */
  followsObjects: boolean;
  /** The names of the members that the placement would drop, and since when that set has stood. */
  dropped?: { members: string; since: number };
  /** By picked member: its deleted binding, until it has a new one. Unless withdrawn, that keeps the member's place. */
  deleted: Map<string, ResourceBinding>;
  /** Why replicas could not be divided, and which shares wait to fall. */
  problems: Problem[];
  /** Whether the bindings have shares that follow from the latest inputs. */
  hasCurrentShares: boolean;
}

export interface Leader extends Pick<LeaderView, "countFrom" | "mayFailOver" | "orphans" | "unjoined"> {
  now: number;
  schedule: Schedule | undefined;
}

export interface CurrentPicks {
  picked: string[];
  problems: Problem[];
  heldMove?: HeldMove | undefined;
  moves: MemberProblem[];
}

export function leaderInput(
  { members, bindings }: FleetView,
  placement: Placement,
  leader: Leader,
  findings: Findings | undefined = leader.schedule?.findings,
): PickInput {
  const own = [...(leader.schedule?.deleted.values() ?? []), ...bindings.of(nameKey(placement.metadata))];
  const { locations, volumes, held } = findings ?? {};
  const hasHeldMove = leader.schedule?.findings.heldMove !== undefined;
  const view = {
    ...leader,
    shared: (volumes ?? locations)?.shared,
    homes: volumes?.homes,
    held,
    hasHeldMove,
  };
  return pickInput(placement, members.values(), own, leader.now, view);
}

export function currentPicks(
  view: FleetView,
  placement: Placement,
  leader: Leader,
  isDue: boolean,
): CurrentPicks {
  const { picked, problems, rebalancing, awaited, moves } = pickMembers(leaderInput(view, placement, leader));
  const { findings, hasCurrentShares, problems: ofShares = [] } = leader.schedule ?? {};
  // Until this leader's first decision, the held move in the status stands.
  const [{ heldMove } = {}, unknown] = [findings ?? placement.status, findings?.unknown];
  const pending = (message: string | false | undefined): Problem[] =>
    message ? [{ reason: REASON.pending, message }] : [];
  const isDividing = isDivided(placement.spec) && picked.length > 0 && (isDue || !hasCurrentShares);
  return {
    picked,
    heldMove,
    moves,
    problems: [
      ...(heldMove ? [heldMoveProblem(heldMove)] : []),
      ...pending(unknown && `the members are chosen shortly: ${unknown}`),
      ...pending(
        awaited.length > 0 &&
          `${awaited.join(", ")} had the placement before it was restored, and keeps its place for up to ten minutes; restore the MemberCluster`,
      ),
      ...problems,
      ...pending((rebalancing || isDividing) && "the members and their shares are being chosen"),
      ...ofShares,
    ],
  };
}
