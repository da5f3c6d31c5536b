import { approverName } from "@fleetward/shared/api/approvals";
import { findCondition } from "@fleetward/shared/api/conditions";
import { CONDITION } from "@fleetward/shared/api/names";
import { describePlacement, type Placement } from "@fleetward/shared/api/placement";
import type { RolloutStatus } from "@fleetward/shared/api/rollout";
import { roughDuration } from "@fleetward/shared/data/display";
import { UserError } from "@fleetward/shared/errors";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { doubtAbout, UNKNOWN } from "../cluster/agent-state.ts";
import type { ResultFlags } from "../cluster/flags.ts";
import { keepLooking, type Outcome } from "../cluster/keep-looking.ts";
import { AgentProbe } from "../cluster/lease.ts";
import { getPlacement, resolveOnHub } from "../cluster/placements.ts";
import {
  doubtAboutCompletion,
  findRollout,
  requireRollout,
  rolloutFailure,
  rolloutLine,
  undoIsPending,
  UNSEEN,
  type RolloutView,
} from "../rollouts/read.ts";
import { printResult, progress } from "../terminal/output.ts";
import { fieldTable, indented } from "../terminal/text.ts";
import { compareInputs } from "./read.ts";

const SHORT_ID = 12;

interface RolloutStatusFlags extends ResultFlags {
  watch: boolean;
  timeout?: number;
}

type Followed = { kube: Kube; probe: AgentProbe; key: string };

/** Why the status does not yet cover what was asked of the placement. */
function whyBehind(placement: Placement): string | undefined {
  const seen = findCondition(placement, CONDITION.ready)?.observedGeneration;
  if (seen !== placement.metadata.generation) return UNSEEN;
  if (undoIsPending(placement)) return "the hub agent has not yet seen the undo";
  if (placement.status?.rollout && !placement.status.rollout.settling) return undefined;
  return "the hub's objects have not yet made a revision; if that lasts, see `fleetward status`";
}

/** Which stages were passed is history, but how many members are healthy is not. */
function lastKnown(rollout: RolloutStatus, doubt: string): RolloutView {
  const stages = rollout.stages.map(({ healthy: _healthy, ...stage }) => stage);
  return { ...rollout, phase: UNKNOWN, message: `${doubt}; it was last ${rollout.phase}`, stages };
}

async function look({ kube, probe, key }: Followed, once: boolean): Promise<Outcome<RolloutView>> {
  const doubt = doubtAbout("placements", await probe.look());
  const placement = requireRollout(key, await getPlacement(kube, key));
  const rollout = placement.status?.rollout;
  const failure = rolloutFailure(key, rollout);
  const ended = rollout?.phase === "Complete" || failure !== undefined;
  let stale = whyBehind(placement);
  // Comparing lists the source objects, so it is left for the last look.
  if (ended || once) stale ??= (await compareInputs(kube, [placement])).get(key);
  if (stale !== undefined && once) progress(`warning: ${stale}`);
  const reasons = [doubt ?? doubtAboutCompletion(placement), stale].filter((reason) => reason !== undefined);
  if (reasons.length > 0) return { snapshot: rollout && lastKnown(rollout, reasons.join("; ")), reasons };
  return { snapshot: rollout, reasons: rollout && !ended ? [rolloutLine(rollout)] : [], failure };
}

function linesOf(key: string, rollout: RolloutView): string[] {
  const rows = rollout.stages.map((stage) => ({ ...stage, stage: stage.name }));
  const stages = fieldTable(rows, ["stage", "state", "members", "updated", "healthy"]);
  return [`${describePlacement(key)}: ${rolloutLine(rollout)}`, ...indented(stages)];
}

export async function showRollout(kube: Kube, name: string, flags: RolloutStatusFlags): Promise<void> {
  const key = await resolveOnHub(kube, name, flags);
  const { watch, timeout: timeoutMs = Infinity } = flags;
  const followed = { kube, probe: new AgentProbe(kube), key };
  const { snapshot, reasons, failure } = watch
    ? await keepLooking(() => look(followed, false), { timeoutMs, progress })
    : await look(followed, true);
  if (snapshot) await printResult(flags, snapshot, linesOf(key, snapshot));
  if (failure !== undefined) throw new UserError(failure);
  if (watch && reasons.length > 0)
    throw new UserError(`timed out after ${roughDuration(timeoutMs)}: ${reasons.join("; ")}`);
}

export async function showHistory(kube: Kube, name: string, flags: ResultFlags): Promise<void> {
  const { key, placement } = await findRollout(kube, name, flags);
  const history = placement.status?.rollout?.history ?? [];
  const rows = history.map((entry) => ({ ...entry, content: entry.id.slice(0, SHORT_ID) }));
  const approvals = history.flatMap(({ revision, approvals: given = [] }) =>
    given.map((one) => ({
      ...one,
      revision,
      action: one.skip ? "skipped" : "approved",
      by: approverName(one),
    })),
  );
  await printResult(flags, history, [
    ...fieldTable(rows, ["revision", "outcome", "objects", "created", "content"]),
    ...(approvals.length > 0
      ? ["", ...fieldTable(approvals, ["revision", "stage", "action", "at", "by"])]
      : []),
  ]);
  if (rows.length === 0) progress(`${describePlacement(key)} has no revision yet.`);
}
