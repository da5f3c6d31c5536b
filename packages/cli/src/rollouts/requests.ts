import { placementStandstill } from "@fleetward/engine/standstill/standstill";
import { ANNOTATION } from "@fleetward/shared/api/names";
import { describePlacement, type Placement } from "@fleetward/shared/api/placement";
import type { RolloutStatus } from "@fleetward/shared/api/rollout";
import { UserError } from "@fleetward/shared/errors";
import { ownUsername } from "@fleetward/shared/kube/cluster-facts";
import { systemClock } from "@fleetward/shared/runtime/clock";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { giveApproval } from "../cluster/give-approval.ts";
import type { GlobalFlags } from "../cluster/flags.ts";
import { annotate } from "../cluster/placements.ts";
import { print, progress } from "../terminal/output.ts";
import { findRollout } from "./read.ts";

interface UndoFlags extends GlobalFlags {
  toRevision?: number;
}

function isPaused({ metadata }: Placement): boolean {
  return metadata.annotations?.[ANNOTATION.paused] === "true";
}

function setPaused(paused: boolean): (kube: Kube, name: string, flags: GlobalFlags) => Promise<void> {
  return async (kube, name, flags) => {
    const { key, placement } = await findRollout(kube, name, flags);
    const subject = `The rollout of ${describePlacement(key)}`;
    if (isPaused(placement) === paused) return print([`${subject} is ${paused ? "already" : "not"} paused.`]);
    await annotate(kube, placement, { [ANNOTATION.paused]: paused ? "true" : null });
    print([`${subject} is ${paused ? "paused" : "resumed"}.`]);
  };
}

export const pause = setPaused(true);
export const resume = setPaused(false);

/** A separate command from `approve`, so that approving a drained canary's held removal does not also pass its stage. */
export async function skip(kube: Kube, name: string, flags: GlobalFlags): Promise<void> {
  const { key, placement } = await findRollout(kube, name, flags);
  const { skip: token, stage, revision } = placement.status?.rollout ?? {};
  if (token === undefined)
    throw new UserError(
      `no stage of ${describePlacement(key)} waits for members that it lost, or for replicas; see \`fleetward rollout status ${name}\``,
    );
  await giveApproval(kube, placement, await ownUsername(kube), { Stage: token });
  print([
    `Revision ${revision} of ${describePlacement(key)} goes on without the proof that stage ${stage} lacks.`,
  ]);
}

function undoTarget(rollout: RolloutStatus | undefined, asked: number | undefined): number {
  const kept = rollout?.history.map(({ revision }) => revision) ?? [];
  if (kept.length === 0) throw new UserError("there is no revision yet, so there is nothing to undo");
  const target = asked ?? rollout?.previous;
  if (target !== undefined && kept.includes(target)) return target;
  const cause =
    asked === undefined ? "no earlier complete revision is stored" : `there is no revision ${asked}`;
  throw new UserError(`${cause}; --to-revision takes one of ${kept.join(", ")}`);
}

export async function undo(kube: Kube, name: string, flags: UndoFlags): Promise<void> {
  const { key, placement } = await findRollout(kube, name, flags);
  const revision = undoTarget(placement.status?.rollout, flags.toRevision);
  await annotate(kube, placement, {
    [ANNOTATION.undo]: `${revision}@${systemClock.randomBytes(4).toString("hex")}`,
  });
  print([`${describePlacement(key)} goes back to revision ${revision}, stage by stage.`]);
  progress("The objects on the hub are as they were. The next change to them rolls all of them out again.");
  const standstill = placementStandstill(placement);
  if (standstill) progress(`warning: the undo waits, since ${standstill.message}`);
  if (isPaused(placement))
    progress(`warning: the rollout is paused; run \`fleetward rollout resume ${name}\``);
}
