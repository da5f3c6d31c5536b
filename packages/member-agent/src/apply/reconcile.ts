import { ANNOTATION } from "@fleetward/shared/api/names";
import { sameJson } from "@fleetward/shared/data/json";
import { hasStatus } from "@fleetward/shared/kube/api-error";
import { kindOfKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { planObject, wantsObject } from "../bindings/plan.ts";
import { isStale } from "../objects/errors.ts";
import { readMarks, restoredMarks } from "../objects/marks.ts";
import type { Observation } from "../objects/observation.ts";
import type { Step } from "./context.ts";
import { maintain } from "./maintain.ts";
import { awaitHubToChange } from "./overtaken.ts";
import { place } from "./place.ts";
import { remove } from "./remove.ts";
import { awaitRestorer } from "./restored.ts";
import { awaitDeletion, ENDED, type Result } from "./result.ts";
import { leaveGone } from "./run-once.ts";

/** A write that depends on an object's version can lose to a controller's status update, and to the next one. */
const READS = 4;

/** What the cluster has under an object's name. Both fields are absent if it has nothing. */
interface Found {
  ours?: Observation | undefined;
  /** The whole object, when it was just read. */
  object?: KubeObject | undefined;
}

function cacheSuffices({ intents, live, tracked }: Step, ours?: Observation): boolean {
  if (ours && !live.isJudged(ours)) return false;
  if (ours) return tracked.removed !== ours.metadata.uid || ours.metadata.deletionTimestamp !== undefined;
  if (tracked.occupied || live.syncState(kindOfKey(tracked.key)) !== "synced") return false;
  // The watch selects by label, so an object that is missing from the cache may only have lost its label.
  return tracked.removed !== undefined || intents.every((intent) => wantsObject(intent) && !intent.receipt);
}

async function read({ hub, intents, live, tracked, writer }: Step): Promise<Found> {
  const object = await writer.read(tracked.key);
  tracked.occupied = false;
  if (!object) return {};
  live.observe(object);
  const { uid, annotations = {} } = object.metadata;
  // Treat an object whose managed fields were rewritten as restored from a backup, unless it is to be removed.
  const isRestored = restoredMarks(object) && intents.some(wantsObject);
  const stripped = uid === tracked.seen?.metadata.uid && !(ANNOTATION.released in annotations) && !isRestored;
  const marks = readMarks(object) ?? (stripped ? tracked.seen?.marks : undefined);
  tracked.occupied = marks?.hub !== hub;
  return { object, ours: marks?.hub === hub ? live.toObservation(object, marks) : undefined };
}

async function act(given: Step, { ours, object }: Found, isLastTry = false): Promise<Result> {
  const { hub, copies, tracked } = given;
  const needsCheck = given.intents.some(({ restored }) => restored);
  const vetted = needsCheck ? await copies.restorer.vet(tracked, given.intents, ours) : given.intents;
  // A former manifest only repairs an object that still has it.
  const intents = vetted.map((intent) =>
    intent.former && ours && ours.marks.digest !== intent.delivered?.digest
      ? { ...intent, delivered: undefined }
      : intent,
  );
  const step = { ...given, intents };
  if (!ours?.metadata.deletionTimestamp) tracked.terminatingSince = undefined;
  const restoring = !ours && object && intents.some(wantsObject) && awaitRestorer(step, object);
  if (!ours) return restoring || place(step, object);
  const plan = planObject(hub, intents, ours.marks);
  if (plan.action === "none") return ENDED;
  const unconfirmed = awaitHubToChange(step, ours, plan);
  if (unconfirmed) return unconfirmed;
  if (plan.action === "remove") return remove(step, ours, plan.policy);
  if (ours.metadata.deletionTimestamp)
    return (ours.run === "finished" && leaveGone(step)) || awaitDeletion(step, ours);
  // Unmarked provenance is inferred from the placements' `since` times, so record it before those change.
  if (!sameJson(plan.marks.placedBy, ours.marks.placedBy)) plan.marks.provenance = ours.provenance;
  return maintain(step, plan, ours, isLastTry);
}

/** Brings one object to what its placements ask for. */
export async function reconcileObject(step: Step): Promise<Result> {
  const { live, tracked } = step;
  const ours = live.get(tracked.key);
  if (cacheSuffices(step, ours)) {
    try {
      return await act(step, { ours });
    } catch (error) {
      if (!isStale(error)) throw error;
    }
  }
  for (let reads = 1; ; reads++) {
    try {
      return await act(step, await read(step), reads === READS);
    } catch (error) {
      if (reads === READS || !hasStatus(error, 409)) throw error;
    }
  }
}
