import { changedInputs } from "@fleetward/hub-agent/status/live-inputs";
import { findCondition } from "@fleetward/shared/api/conditions";
import { CONDITION } from "@fleetward/shared/api/names";
import { describePlacement, type Placement } from "@fleetward/shared/api/placement";
import { roughDuration } from "@fleetward/shared/data/display";
import { UserError } from "@fleetward/shared/errors";
import type { KubeClient } from "@fleetward/shared/kube/client";
import type { GlobalFlags } from "../cluster/connect.ts";
import { keepLooking, type Outcome } from "../cluster/keep-looking.ts";
import { getPlacement } from "../cluster/placements.ts";
import { printResult, progress, type OutputFlags } from "../terminal/output.ts";
import { rolloutLine, stageLines } from "./lines.ts";
import { hasFailed, requireRollout, resolveKey, undoIsPending, UNSEEN } from "./read.ts";

export interface RolloutStatusFlags extends GlobalFlags, OutputFlags {
  watch: boolean;
  timeout?: number;
}

/** Why the status may be about an earlier state of the hub. Comparing lists the source objects, so it is optional. */
async function staleness(
  client: KubeClient,
  placement: Placement,
  compare: boolean,
): Promise<string | undefined> {
  const seen = findCondition(placement, CONDITION.ready)?.observedGeneration;
  if (seen !== placement.metadata.generation) return UNSEEN;
  if (undoIsPending(placement)) return "the hub agent has not yet seen the undo";
  if (!placement.status?.rollout || placement.status.rollout.settling)
    return "the hub's objects have not yet made a revision; if that lasts, see `fleetward status`";
  const kinds = compare ? await changedInputs(client, placement) : [];
  return kinds.length > 0
    ? `the status does not yet cover the latest change to ${kinds.join(", ")}`
    : undefined;
}

async function look(client: KubeClient, key: string, once: boolean): Promise<Outcome<Placement>> {
  const placement = requireRollout(key, await getPlacement(client, key));
  const rollout = placement.status?.rollout;
  const ended = rollout?.phase === "Complete" || hasFailed(rollout);
  const stale = await staleness(client, placement, ended || once);
  if (stale !== undefined) {
    if (once) progress(`warning: ${stale}`);
    return { snapshot: placement, reasons: [stale] };
  }
  return { snapshot: placement, reasons: rollout && !ended ? [rolloutLine(rollout)] : [] };
}

export async function showRollout(
  client: KubeClient,
  name: string,
  flags: RolloutStatusFlags,
): Promise<void> {
  const key = await resolveKey(client, name, flags);
  const { watch, timeout: timeoutMs = Infinity } = flags;
  const { snapshot, reasons } = watch
    ? await keepLooking(() => look(client, key, false), { timeoutMs, progress })
    : await look(client, key, true);
  const rollout = snapshot?.status?.rollout;
  if (rollout) {
    await printResult(flags, rollout, [
      `${describePlacement(key)}: ${rolloutLine(rollout)}`,
      ...stageLines(rollout).map((line) => `  ${line}`),
    ]);
  }
  if (reasons.length > 0) {
    if (watch) throw new UserError(`timed out after ${roughDuration(timeoutMs)}: ${reasons.join("; ")}`);
  } else if (hasFailed(rollout)) {
    throw new UserError(`the rollout of ${describePlacement(key)} stopped: ${rolloutLine(rollout)}`);
  }
}
