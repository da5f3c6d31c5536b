import { findCondition } from "@fleetward/shared/api/conditions";
import { ANNOTATION, CONDITION } from "@fleetward/shared/api/names";
import { describePlacement, type Placement } from "@fleetward/shared/api/placement";
import type { RolloutStatus } from "@fleetward/shared/api/rollout";
import { isSilence } from "@fleetward/shared/api/silence";
import { UserError } from "@fleetward/shared/errors";
import type { KubeClient } from "@fleetward/shared/kube/client";
import type { GlobalFlags } from "../cluster/connect.ts";
import { requireHub } from "../cluster/hub.ts";
import { getPlacement, namespaceOf, resolvePlacement } from "../cluster/placements.ts";

export const UNSEEN = "the hub agent has not yet seen this version";

export async function resolveKey(client: KubeClient, name: string, flags: GlobalFlags): Promise<string> {
  await requireHub(client);
  return resolvePlacement(client, name, namespaceOf(client, flags));
}

export function requireRollout(key: string, placement: Placement | undefined): Placement {
  if (!placement || placement.metadata.deletionTimestamp)
    throw new UserError(`${describePlacement(key)} is deleted, so it has no rollout`);
  if (!placement.spec.rollout) {
    throw new UserError(
      `${describePlacement(key)} has no spec.rollout, so each change goes to all members at once; see \`fleetward status\``,
    );
  }
  return placement;
}

/** The placement that a NAME argument means, which must have `spec.rollout`. */
export async function findRollout(
  client: KubeClient,
  name: string,
  flags: GlobalFlags,
): Promise<{ key: string; placement: Placement }> {
  const key = await resolveKey(client, name, flags);
  return { key, placement: requireRollout(key, await getPlacement(client, key)) };
}

export function hasFailed(
  rollout: RolloutStatus | undefined,
): rollout is RolloutStatus & { phase: "Failed" | "RolledBack" } {
  return !rollout?.settling && (rollout?.phase === "Failed" || rollout?.phase === "RolledBack");
}

/** An annotation does not raise the generation, so the status names the request that it covers. */
export function undoIsPending({ metadata, status }: Placement): boolean {
  const asked = metadata.annotations?.[ANNOTATION.undo];
  return status?.rollout !== undefined && Boolean(asked) && asked !== status.rollout.undo;
}

/** Why a Complete rollout does not show that every member runs its revision now. The hub keeps that phase for good. */
export function doubtAboutCompletion(placement: Placement): string | undefined {
  const { rollout, problems = [] } = placement.status ?? {};
  if (rollout?.phase !== "Complete") return undefined;
  const health = findCondition(placement, CONDITION.healthy);
  if (health?.status === "Unknown") return health.message ?? "the state of its members is unknown";
  const silent = problems.find(({ reason }) => isSilence(reason));
  if (silent) return `on ${silent.member}: ${silent.message}`;
  return rollout.stages.some(({ members, updated }) => updated < members)
    ? `some members have yet to get revision ${rollout.revision}; see \`fleetward status\``
    : undefined;
}
