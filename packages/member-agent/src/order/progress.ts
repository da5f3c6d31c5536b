// How a release moves through its hooks. Each function gives the next state to store, and does no I/O.
import type { ReleaseProgress } from "@fleetward/shared/api/release-progress";
import { sameJson } from "@fleetward/shared/data/json";
import { compareHooks, type Hook } from "@fleetward/shared/kinds/helm-hooks";
import type { Release, Sequence } from "@fleetward/shared/link/protocol";

const REVISIONS_KEPT = 10;
/** Nobody can ask to retry the hooks of a placement that is gone, so the member does so by itself. */
export const DELETE_RETRY_MS = 300_000;
const LOST = "the member has no copy of it, since its agent restarted";

/** What the cluster has under a hook's name. An object that is no Job or Pod has succeeded once it exists. */
export interface HookObject {
  run: string | undefined;
  /** `stuck` is for one that has not finished, and whose pods are known not to run. */
  state: "running" | "stuck" | "succeeded" | "failed";
  failure?: string | undefined;
}

export interface HookState extends Hook {
  key: string;
  object: HookObject | undefined;
}

type Wanted = Omit<Release, "origin"> & Omit<Sequence, "releases">;

export interface Situation {
  /** What the hub wants of the release, if it has said so on the present link. */
  wanted: Wanted | undefined;
  /** The hooks whose manifests the member has. */
  hooks: readonly HookState[];
  /** Whether all of the release is to be deleted, or some of it is to be removed while the rest runs on. */
  removal: "whole" | "part" | undefined;
  areObjectsApplied: boolean;
  areObjectsGone: boolean;
  now: number;
}

/** What a member has of a release of which it has no record. */
export type Finding = "nothing" | "same" | "different";

export function initialProgress(
  origin: string,
  { revision, retry }: Wanted,
  finding: Finding,
): ReleaseProgress {
  const known = finding === "same" ? revision : "";
  return {
    origin,
    revision: known,
    action: "Install",
    step: "Done",
    run: 0,
    finished: [],
    admitted: finding === "nothing" ? undefined : known,
    history: known ? [known] : [],
    deleteHooks: [],
    retry,
  };
}

/** The value of the annotation on the objects that the present step makes. */
export function runOf({ run, step }: ReleaseProgress): string {
  return `${run}-${step}`;
}

/** Whether a run belongs to a step that is over. One from a later run is another agent's, and is not. */
export function isOver(progress: ReleaseProgress, run: string): boolean {
  if (run === runOf(progress)) return progress.failure !== undefined;
  const isAhead = run === `${progress.run}-After` && progress.step !== "Done";
  return !isAhead && Number.parseInt(run, 10) <= progress.run;
}

function eventOf({ action, step, owed }: ReleaseProgress): string {
  if (step === "Before") return `pre-${action.toLowerCase()}`;
  return `post-${(action === "Delete" ? action : (owed ?? action)).toLowerCase()}`;
}

/** The hooks that the present step, or the one after the objects, has yet to finish, in order. */
export function hooksDue<T extends Hook & { key: string }>(
  progress: ReleaseProgress,
  hooks: readonly T[],
  wanted: readonly string[] = [],
): T[] {
  const [event, finished] = [eventOf(progress), new Set(progress.finished)];
  const keys = new Set(progress.action === "Delete" ? progress.deleteHooks : wanted);
  return hooks
    .filter(({ key, events }) => keys.has(key) && events.includes(event) && !finished.has(key))
    .sort(compareHooks);
}

function anew(progress: ReleaseProgress, now: number): ReleaseProgress {
  // The time keeps a release that was removed and placed again from repeating a number that is on some object.
  return { ...progress, run: Math.max(progress.run + 1, now), finished: [], failure: undefined };
}

function begin(progress: ReleaseProgress, revision: string, { wanted, now }: Situation): ReleaseProgress {
  const { admitted, history, owed } = progress;
  const next = { ...anew(progress, now), revision };
  // The revision in between changed no object, so there is nothing to undo.
  if (revision === admitted) return { ...next, action: owed ?? "Rollback", step: owed ? "Objects" : "Done" };
  if (admitted === undefined) return { ...next, action: "Install", step: "Before" };
  const isEarlier = history.includes(revision) && history.indexOf(revision) < history.indexOf(admitted);
  return { ...next, action: wanted?.reverts && isEarlier ? "Rollback" : "Upgrade", step: "Before" };
}

function endStep(progress: ReleaseProgress): ReleaseProgress {
  const { action, step, revision, history, owed } = progress;
  const next = { ...progress, finished: [] };
  if (step !== "Before")
    return {
      ...next,
      step: "Done",
      owed: undefined,
      deleteHooks: action === "Delete" ? [] : next.deleteHooks,
    };
  if (action === "Delete") return { ...next, step: "Objects" };
  return {
    ...next,
    step: "Objects",
    admitted: revision,
    history:
      action === "Rollback"
        ? history
        : [...history.filter((one) => one !== revision), revision].slice(-REVISIONS_KEPT),
    // An install whose last hooks have not succeeded still needs them, whatever revision comes next.
    owed: owed === "Install" ? owed : action,
  };
}

function proceed(progress: ReleaseProgress, situation: Situation): ReleaseProgress {
  const { wanted, hooks, now } = situation;
  const { action, step, failure, finished, deleteHooks } = progress;
  if (step === "Done" || failure) return progress;
  const fail = (object: string, message = "it has failed"): ReleaseProgress => ({
    ...progress,
    failure: { object, message, time: now },
  });
  const needed = action === "Delete" ? deleteHooks : (wanted?.hooks ?? []);
  const lost = needed.find((key) => !hooks.some((hook) => hook.key === key));
  if (lost !== undefined) return action === "Delete" ? fail(lost, LOST) : progress;
  const [next] = hooksDue(progress, hooks, wanted?.hooks);
  if (!next) return endStep(progress);
  if (step === "Objects") {
    const isTurn = action === "Delete" ? situation.areObjectsGone : situation.areObjectsApplied;
    return isTurn ? { ...progress, step: "After" } : progress;
  }
  if (next.object?.run !== runOf(progress)) return progress;
  if (next.object.state === "failed") return fail(next.key, next.object.failure);
  return next.object.state === "succeeded" ? { ...progress, finished: [...finished, next.key] } : progress;
}

function leave(progress: ReleaseProgress, situation: Situation): ReleaseProgress {
  const { action, admitted, deleteHooks, failure } = progress;
  const { removal, now } = situation;
  if (action === "Delete" && removal === "part")
    return { ...progress, step: "Done", finished: [], failure: undefined, deleteHooks: [] };
  if (action === "Delete")
    return failure && now >= failure.time + DELETE_RETRY_MS
      ? anew(progress, now)
      : proceed(progress, situation);
  if (removal === "part" || admitted === undefined || deleteHooks.length === 0)
    return { ...progress, deleteHooks: [] };
  return { ...anew(progress, now), action: "Delete", step: "Before" };
}

function move(progress: ReleaseProgress, situation: Situation): ReleaseProgress {
  const { wanted, hooks, removal, now } = situation;
  if (removal) return leave(progress, situation);
  if (!wanted) return progress;
  const { revision, retry } = wanted;
  const deleteHooks = hooks
    .filter(({ key, events }) => wanted.hooks.includes(key) && events.some((one) => one.endsWith("-delete")))
    .map(({ key }) => key);
  const next = { ...progress, deleteHooks: deleteHooks.sort(), retry: retry ?? progress.retry };
  const isAsked = next.retry !== progress.retry;
  if (progress.action === "Delete") return begin(next, revision, situation);
  // A hook that is at work may be a migration, so a newer revision does not cut it short.
  const isBusy = hooks.some(({ object }) => object?.state === "running");
  if (revision !== progress.revision) return isBusy && !isAsked ? progress : begin(next, revision, situation);
  const isStuck = hooks.some(({ object }) => object?.state === "stuck" && object.run === runOf(progress));
  return isAsked && (progress.failure ?? isStuck) ? anew(next, now) : proceed(next, situation);
}

/** Takes a release as far as it can go without a write to the cluster. */
export function advance(progress: ReleaseProgress, situation: Situation): ReleaseProgress {
  let present = progress;
  for (let next = move(present, situation); !sameJson(next, present); next = move(present, situation))
    present = next;
  return present;
}
