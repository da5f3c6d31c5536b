// Whether it is an object's turn to be changed or removed, by its wave and its release's hooks.
import { ANNOTATION, REASON } from "@fleetward/shared/api/names";
import type { ReleaseProgress } from "@fleetward/shared/api/release-progress";
import { isContainer } from "@fleetward/shared/kinds/removal";
import { waveAnnotation, waveOf } from "@fleetward/shared/kinds/waves";
import { describeKey } from "@fleetward/shared/kube/object-key";
import { DEPENDENCY, type Delivered } from "@fleetward/shared/link/protocol";
import { waitingFor, type Outcome } from "../bindings/outcomes.ts";
import {
  isRemoving,
  releaseOf,
  servesEveryWave,
  waveIn,
  type Assignment,
  type Binding,
  type TrackedObject,
} from "../bindings/state.ts";
import { runs } from "../copies/trust.ts";

const REST = waitingFor("the rest of the change to arrive");
export const HOOKS = waitingFor("the release's hooks");
const DELETE_HOOKS = waitingFor("the release's delete hooks");

export function hookFailure({ action, step, failure }: ReleaseProgress, subject = "this hook"): Outcome {
  const effect = step === "Before" ? ", so the release's objects stay as they were" : "";
  const remedy =
    action === "Delete"
      ? "it is tried again every five minutes; to correct or drop it, place the release again"
      : `correct it, or give the placement's annotation ${ANNOTATION.retry} a new value`;
  const message = `${subject} stopped the ${action.toLowerCase()}${effect}: ${failure?.message}; ${remedy}`;
  return { state: "failed", reason: REASON.hookFailed, message };
}

/** Whether a release has a revision whose objects are not to be applied yet. */
function awaitsHooks({ turns }: Binding, origin: string): boolean {
  const [wanted, progress] = [turns.declared?.releases.get(origin), turns.progress.get(origin)];
  return wanted !== undefined && (progress?.admitted !== wanted.revision || progress.action === "Delete");
}

function holdOnChange(assignment: Assignment, { manifest }: Delivered, isNew: boolean): Outcome | undefined {
  const { binding, key } = assignment;
  const wave = waveOf(manifest);
  if (wave === undefined) {
    const message = `its annotation ${waveAnnotation(manifest)} must be a whole number in quotes, such as "-1"; correct it`;
    return { state: "failed", reason: REASON.invalidWave, message };
  }
  // A hook may need it.
  if (isContainer(key) && isNew) return undefined;
  if (binding.turns.isArriving) return REST;
  if (awaitsHooks(binding, releaseOf(assignment))) return HOOKS;
  const { first } = binding.outcomes.waves.unready;
  return first < wave && !servesEveryWave(assignment, wave)
    ? waitingFor(`wave ${first} to be healthy`)
    : undefined;
}

function holdForDeleteHooks(assignment: Assignment): Outcome | undefined {
  const { binding, hook } = assignment;
  const { progress, removalsOrdered, removalsChecked } = binding.turns;
  const armed = [...progress.values()].filter(({ deleteHooks }) => deleteHooks.length > 0);
  if (armed.length > 0 && removalsChecked !== removalsOrdered) return DELETE_HOOKS;
  const origin = releaseOf(assignment);
  // A delete hook may use the release's other hooks, and any dependency.
  const running = armed.find((one) => one.action === "Delete" && [DEPENDENCY, one.origin].includes(origin));
  if (!running || (running.step !== "Before" && !hook && origin !== DEPENDENCY)) return undefined;
  const lost = running.failure && !binding.assignments.has(running.failure.object) && running.failure.object;
  return lost ? hookFailure(running, `the hook ${describeKey(lost)}`) : DELETE_HOOKS;
}

function holdOnRemoval(assignment: Assignment, tracked: TrackedObject): Outcome | undefined {
  const { binding, key, hook } = assignment;
  const { turns, outcomes, withdrawal } = binding;
  const { unready, due, leaving } = outcomes.waves;
  const forHooks = holdForDeleteHooks(assignment);
  if (forHooks) return forHooks;
  // The version that still runs may need what the next one drops.
  if (!withdrawal && turns.isOrdered) {
    if (turns.isArriving) return REST;
    if (
      turns.declared?.releases
        .keys()
        .some((origin) => awaitsHooks(binding, origin) && !isLeaving(binding, origin))
    )
      return HOOKS;
    if (unready.first < due.last) return waitingFor(`wave ${unready.first} to be healthy`);
  }
  if (hook || isContainer(key)) return undefined;
  const own = waveIn(assignment, tracked);
  const wave = servesEveryWave(assignment, own) ? Math.min(own, leaving.first) : own;
  return leaving.last > wave ? waitingFor(`wave ${leaving.last} to be removed`) : undefined;
}

/** Whether a release that is still declared is being removed, as in a withdrawal that goes object by object. */
function isLeaving({ turns, assignments }: Binding, origin: string): boolean {
  const hooks = turns.declared?.releases.get(origin)?.hooks ?? [];
  return hooks.every((key) => assignments.get(key)?.removal ?? !assignments.has(key));
}

/**
 * What keeps an assignment's change or removal back, if anything does. The repair of what is already placed is no
 * change, and neither is a hook, which has its own turn.
 */
export function holdOn(assignment: Assignment, tracked: TrackedObject): Outcome | undefined {
  const { binding, key, hook, delivered, receipt } = assignment;
  if (isRemoving(assignment)) return holdOnRemoval(assignment, tracked);
  if (!binding.turns.isOrdered) return undefined;
  const obstacle = binding.turns.obstacles.get(releaseOf(assignment));
  if (obstacle?.key === key) return obstacle.outcome;
  if (hook || !delivered || binding.restored.has(key)) return undefined;
  const { seen } = tracked;
  const isPlaced = seen
    ? runs(seen.marks, binding.placement, delivered.digest)
    : receipt?.digest === delivered.digest;
  return isPlaced ? undefined : holdOnChange(assignment, delivered, !seen);
}
