import { canonicalJson, sameJson } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import type { PlacePlan } from "../bindings/plan.ts";
import { settingsOf } from "../bindings/settings.ts";
import type { Comparison } from "../bindings/state.ts";
import { leaveAlone } from "../fields/ignored.ts";
import { readMarks, withMarks, type Marks } from "../objects/marks.ts";
import { isRecorded, isUntouched, type Observation } from "../objects/observation.ts";
import { ADDED_POINTER, extend, updateExtended } from "./additions.ts";
import type { Context, Step } from "./context.ts";
import { accept, desiredState, isAsApplied, rewrittenIn, withGuardMark, type Desired } from "./desired.ts";
import { immutableFields, deleteToRecreate } from "./recreate.ts";
import {
  awaitRepair,
  changeUndone,
  isRepair,
  noteRepair,
  recheck,
  appliedResult,
  takeRecheck,
} from "./repair.ts";
import { drifted, perPlacement, LEAVING, type Result } from "./result.ts";
import { keepScaledClaims } from "./scaling.ts";
import { handOver, pathsToChange, update } from "./update.ts";

/** Changes the marks and no content. */
async function setMarks({ live, writer }: Context, ours: Observation, marks: Marks): Promise<Observation> {
  const kept = { ...marks, ignored: ours.marks.ignored, autoscaled: ours.marks.autoscaled };
  if (sameJson(ours.marks, kept)) return ours;
  const answer = await writer.setMarks(ours, kept);
  live.observe(answer);
  return live.toObservation(answer, kept);
}

/** Whether the last apply was of this desired state, and is not due to be tried again. */
function isCurrent({ clock, tracked }: Step, { marks }: Desired, ours: Observation): boolean {
  const isDue = tracked.overruled !== undefined && tracked.overruled.retryAt <= clock.now();
  return !isDue && isRepair(tracked, marks) && sameJson(ours.marks, marks);
}

function isSettled(step: Step, desired: Desired, ours: Observation): boolean {
  const { tracked } = step;
  const { signature, watched } = tracked.applied ?? {};
  return (ours.signature === signature || ours.signature === watched) && isCurrent(step, desired, ours);
}

/**
 * Reads an object, and finishes the apply that an earlier run of the agent made of this same manifest. That run may
 * have left the agent owning a placeholder that a controller has since filled, which an apply would clear.
 */
async function resume({ live, writer }: Context, desired: Desired, ours: Observation): Promise<KubeObject> {
  const found = await writer.reread(ours, desired.marked.apiVersion);
  const marks = readMarks(found);
  if (marks?.digest !== desired.marks.digest) return found;
  const answer = await handOver(writer, { ...desired, marks }, found);
  if (answer !== found) live.observe(answer);
  return answer;
}

/** The paths at which an object has drifted. Each version of it is compared once. */
async function driftOf(step: Step, desired: Desired, ours: Observation): Promise<Comparison> {
  const { tracked, writer } = step;
  const basis = canonicalJson([ours.metadata.uid, ours.metadata.resourceVersion, desired.marks]);
  if (tracked.compared?.basis !== basis) {
    const live = await writer.reread(ours, desired.marked.apiVersion);
    const marked = withMarks(desired.marked, ours.marks);
    const unchanged = isCurrent(step, desired, ours) && isAsApplied(tracked, ours, live);
    const { manifest, reclaims } = extend(tracked, { ...desired, marked }, live);
    const changes = unchanged ? [] : await pathsToChange(writer, manifest, desired.ignored, live);
    const paths = changes.filter((path) => path !== ADDED_POINTER);
    const rewritten = rewrittenIn({ ...desired, marked }, live);
    // A webhook that made the change makes it in the dry run too, which then shows nothing.
    const atFirst = sameJson(tracked.compared?.marks, desired.marks)
      ? tracked.compared?.tolerated
      : rewritten;
    const tolerated = isRepair(tracked, desired.marks) ? tracked.applied?.rewritten : atFirst;
    const known = new Set(tolerated);
    const hidden = rewritten?.filter((path) => !known.has(path)) ?? [];
    tracked.compared = {
      basis,
      marks: desired.marks,
      paths: paths.length > 0 ? paths : hidden,
      rewritten,
      tolerated,
      reclaims: (reclaims || !isRecorded(live)) && !unchanged,
    };
  }
  return tracked.compared;
}

/** Keeps a placed object as its placements want it. `isBusy` says that it has changed between each read and write so far. */
export async function maintain(
  step: Step,
  plan: PlacePlan,
  ours: Observation,
  isBusy = false,
): Promise<Result> {
  const { autoscalers, intents, tracked, writer } = step;
  const { manifest } = plan;
  const settings = settingsOf(intents.filter(({ placement }) => plan.served.includes(placement)));
  const done = (latest: Observation): Result => appliedResult(step, plan, latest);
  const rechecks = takeRecheck(step) && settings.drift === "Repair";
  // Without repairs there can be no fight with another writer.
  if (!manifest || settings.drift === "Report") tracked.series = tracked.overruled = undefined;
  if (!manifest) return done(await setMarks(step, ours, withGuardMark(plan.marks, settings)));

  let desired = desiredState(step, manifest, plan.marks, settings, ours);
  if (rechecks && isSettled(step, desired, ours)) await recheck(step, desired, ours);
  if (isSettled(step, desired, ours)) return done(ours);
  const { namespace } = manifest.metadata;
  const mayBeScaled = ours.count && (ours.count.setBy !== "agent" || ours.marks.autoscaled);
  if (namespace && mayBeScaled && !autoscalers.targets(manifest)) {
    await autoscalers.refresh(namespace);
    desired = desiredState(step, manifest, plan.marks, settings, ours);
  }
  const sameMarks = sameJson(ours.marks, desired.marks);
  if (!tracked.applied && ours.marks.digest === desired.marks.digest) {
    const live = await resume(step, desired, ours);
    if (sameMarks && isUntouched(live, leaveAlone(desired.marked, live, desired.ignored).manifest))
      return done(accept(step, desired, live));
  }
  const onlyReports = settings.drift === "Report" && ours.marks.digest === desired.marks.digest;
  if (onlyReports) {
    const { paths, rewritten, reclaims } = await driftOf(step, desired, ours);
    if (paths.length > 0) {
      await setMarks(step, ours, desired.marks);
      return perPlacement(plan, () => drifted(paths));
    }
    if (sameMarks && !reclaims) return appliedResult(step, plan, ours, rewritten);
  }
  const repairs = isRepair(tracked, desired.marks);
  const waiting = repairs && awaitRepair(step, plan);
  if (waiting) return waiting;
  const before = repairs ? await writer.reread(ours, manifest.apiVersion) : undefined;
  if (before && isCurrent(step, desired, ours) && isAsApplied(tracked, ours, before)) return done(ours);
  // A stored manifest may be stale: apply it only to the version that was checked, and never delete for it.
  const fromHub = intents.some(
    ({ placement, delivered, restored }) => delivered && !restored && plan.served.includes(placement),
  );
  await keepScaledClaims(step, desired, ours);
  try {
    // An autoscaler or another agent may write first, and a request may arrive long after it was given up.
    const exact = !fromHub || onlyReports || !isBusy;
    const isFresh = before?.metadata.resourceVersion === ours.metadata.resourceVersion;
    const reads = !isFresh && (repairs || ours.mayHaveAdditions);
    const live = reads ? await writer.reread(ours, manifest.apiVersion, { unchanged: exact }) : before;
    const answer = await (live
      ? updateExtended(step, desired, live, { exact })
      : update(writer, desired, ours, { exact }));
    if (tracked.replaced?.digest !== desired.marks.digest) tracked.replaced = undefined;
    const rewritten = tracked.applied?.rewritten;
    const latest = accept(step, desired, answer);
    if (before) noteRepair(step, changeUndone(before, answer), rewritten);
    return done(latest);
  } catch (error) {
    const fields = immutableFields(error);
    if (fields.length === 0 || !fromHub) throw error;
    await deleteToRecreate(step, desired, ours, fields);
    tracked.removed = ours.metadata.uid;
    return LEAVING;
  }
}
