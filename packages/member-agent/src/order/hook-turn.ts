// What one hook is to do, by its release's progress.
import { REASON } from "@fleetward/shared/api/names";
import type { ReleaseProgress } from "@fleetward/shared/api/release-progress";
import { runsOnChange, type Hook } from "@fleetward/shared/kinds/helm-hooks";
import { progressing } from "@fleetward/shared/kinds/verdict";
import { describeKey } from "@fleetward/shared/kube/object-key";
import { PENDING, waitingFor, type Outcome } from "../bindings/outcomes.ts";
import { isRemoving, releaseOf, type Assignment } from "../bindings/state.ts";
import { hooksDue, isOver, runOf, type HookObject } from "./progress.ts";
import {
  hasTooManyHooks,
  hookObject,
  MAX_HOOKS,
  hooksOf,
  presentDeclaration,
  type Known,
} from "./situation.ts";
import { hookFailure, HOOKS } from "./turns.ts";

const TOO_MANY: Outcome = {
  state: "failed",
  reason: REASON.overLimit,
  message: `the placement has over ${MAX_HOOKS} hooks, so none is run and their releases stay as they are; split it`,
};

export interface HookTurn {
  /** `start` makes its object for the run. `expire` hands the object to its `ttlSecondsAfterFinished`. */
  work?: { action: "start"; run: string } | { action: "delete" | "expire" } | undefined;
  /** What to report once there is no work left. */
  outcome: Outcome;
}

/** What is to become of the object of a run that is over. One that has not finished was given up. */
function cleanup(
  { deletePolicies }: Hook,
  progress: ReleaseProgress,
  object: HookObject | undefined,
): HookTurn["work"] {
  if (object?.run === undefined || !isOver(progress, object.run)) return undefined;
  const policy = { succeeded: "hook-succeeded", failed: "hook-failed", running: "", stuck: "" }[object.state];
  return { action: policy === "" || deletePolicies.includes(policy) ? "delete" : "expire" };
}

/** An earlier version applied hooks as ordinary objects, and one of those that is not healthy still counts. */
function atRest({ live }: Known, { binding, key }: Assignment, hook: Hook): Outcome {
  const ours = live.get(key);
  const counts = ours && !ours.hook && runsOnChange(hook);
  return { state: "applied", unhealthy: counts ? ours.unhealthy.get(binding.placement) : undefined };
}

export function hookTurn(known: Known, assignment: Assignment, hook: Hook): HookTurn {
  const { binding, key } = assignment;
  const origin = releaseOf(assignment);
  const [progress, wanted] = [
    binding.turns.progress.get(origin),
    binding.turns.declared?.releases.get(origin),
  ];
  if (hasTooManyHooks(binding) && !isRemoving(assignment)) return { outcome: TOO_MANY };
  if (!progress) {
    const hasRun = !wanted && (assignment.receipt ?? known.live.get(key));
    return { outcome: hasRun ? atRest(known, assignment, hook) : PENDING };
  }
  const isDelete = progress.action === "Delete";
  const object = hookObject(known, key);
  if (!isDelete && wanted && wanted.revision !== progress.revision) {
    if (object?.state !== "running") return { outcome: HOOKS };
    return { outcome: waitingFor(`${describeKey(key)}, a hook of the revision before, to finish`) };
  }
  const work = cleanup(hook, progress, object);
  const isDropped = !isDelete && !wanted && binding.turns.declared !== undefined;
  if (isDropped || progress.step === "Done") return { work, outcome: atRest(known, assignment, hook) };
  if (progress.failure)
    return { work, outcome: progress.failure.object === key ? hookFailure(progress) : HOOKS };
  if (progress.step === "Objects") return { work, outcome: waitingFor("the release's other objects") };
  const staying = wanted?.hooks.filter((one) => !binding.assignments.get(one)?.removal);
  const [next] = hooksDue(progress, hooksOf(known, binding, origin), staying);
  if (next?.key !== key) return { work, outcome: HOOKS };
  const run = runOf(progress);
  if (object?.run !== run) {
    const isOrdered = isDelete
      ? isRemoving(assignment)
      : presentDeclaration(known.store, binding) && !isRemoving(assignment);
    return { work: isOrdered ? { action: "start", run } : undefined, outcome: PENDING };
  }
  const isAtWork = object.state === "running" || object.state === "stuck";
  if (!isAtWork) return { outcome: PENDING };
  if (isDelete) return { outcome: waitingFor(`the hook ${describeKey(key)} to finish`) };
  return { outcome: { state: "applied", unhealthy: progressing("this hook has not finished") } };
}
