import type { Problem } from "@fleetward/shared/api/conditions";
import { matchesMember } from "@fleetward/shared/api/matching";
import {
  DEFAULT_MAX_UNAVAILABLE,
  IMPLICIT_STAGE,
  type RolloutSpec,
  type RolloutStage,
} from "@fleetward/shared/api/rollout";
import { sortedBy } from "@fleetward/shared/data/order";
import type { MemberHealth } from "../status/up-to-date.ts";

/** One member, as a rollout sees it. */
export interface Participant {
  name: string;
  labels?: Record<string, string> | undefined;
  /** False for a member that is held, being replaced or drained. It is in no stage, and only a rollback moves it. */
  picked: boolean;
  pin: string | undefined;
  /** It has no pin, and runs nothing of the placement. */
  empty: boolean;
  health: MemberHealth;
  /** It may only look unavailable because its report is still on the way, as just after the hub starts. */
  unconfirmed: boolean;
  /** Why it is held still, if it is. */
  standstill?: Problem | undefined;
  /** It is held still, and has not been sent all that its pin gives it. */
  isUnsent?: boolean;
  /** It is unhealthy only for that reason: what it runs is well. */
  isServing?: boolean;
  /** A person is at work on it, so its health says nothing about any revision. */
  isUnlocked?: boolean;
  /** One of its hooks has failed under its pin, which waiting will not cure. */
  hookFailed?: boolean;
  /** The target would change nothing on it. */
  runsTarget: boolean;
  /** The target would change none of its objects, though perhaps its shares. */
  keepsObjects?: boolean;
  /** The target gives it another weight or pin, which its shares do not follow yet. */
  awaitsShares?: boolean;
  /** Its replicas of each divided workload that is not omitted on it, once the moves that have begun are done. */
  shares?: Record<string, number> | undefined;
}

export interface Stage extends RolloutStage {
  members: Participant[];
  /** Whether it would have a member, were that member not held, being replaced or drained. */
  vacated?: boolean;
  /** Whether its `clusters` matches no MemberCluster at all, picked or not, as with a mistyped name. */
  matchesNothing?: boolean;
}

export type FleetMember = Pick<Participant, "name" | "labels">;

/** The name of the first stage that takes a member. */
export function stageNameOf({ stages = [] }: RolloutSpec, member: FleetMember): string {
  const listed = stages.find(({ clusters }) => !clusters || matchesMember(clusters, member));
  return listed?.name ?? (stages.length > 0 ? IMPLICIT_STAGE.remaining : IMPLICIT_STAGE.all);
}

/** Puts each picked member in the first stage that takes it. */
export function assignStages(
  { stages = [] }: RolloutSpec,
  members: Participant[],
  fleet: readonly FleetMember[],
): Stage[] {
  const listed = stages.map((stage): Stage => {
    const { clusters } = stage;
    const matchesNothing = clusters !== undefined && !fleet.some((member) => matchesMember(clusters, member));
    return { ...stage, members: [], matchesNothing };
  });
  const rest: Stage = {
    name: listed.length > 0 ? IMPLICIT_STAGE.remaining : IMPLICIT_STAGE.all,
    members: [],
  };
  for (const member of sortedBy(members, ({ name }) => name)) {
    const own = stageNameOf({ stages }, member);
    const stage = listed.find(({ name }) => name === own) ?? rest;
    if (member.picked) stage.members.push(member);
    else stage.vacated = true;
  }
  return rest.members.length > 0 || listed.length === 0 ? [...listed, rest] : listed;
}

export interface Budget {
  limit: number;
  unavailable: Participant[];
}

/** A member that has been given nothing yet is not unavailable, or later stages would block a first rollout. */
export function budgetOf({ maxUnavailable = DEFAULT_MAX_UNAVAILABLE }: RolloutSpec, stages: Stage[]): Budget {
  const picked = stages.flatMap(({ members }) => members);
  const limit =
    typeof maxUnavailable === "number"
      ? maxUnavailable
      : Math.floor((picked.length * Number.parseInt(maxUnavailable, 10)) / 100);
  return {
    limit: Math.max(1, limit),
    unavailable: picked.filter(
      ({ health, empty, isServing }) =>
        health === "unreachable" || (health === "unhealthy" && !empty && !isServing),
    ),
  };
}
