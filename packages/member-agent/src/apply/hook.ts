// Makes, replaces and clears away the object of one Helm hook.
import { ANNOTATION, REASON } from "@fleetward/shared/api/names";
import { cloneJson, numberAt, recordAt } from "@fleetward/shared/data/json";
import { sortedBy } from "@fleetward/shared/data/order";
import { rulesFor } from "@fleetward/shared/kinds/index";
import { asksToBeKept, isDeleted } from "@fleetward/shared/kinds/removal";
import { hasStatus } from "@fleetward/shared/kube/api-error";
import { kindKey, kindOfKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import type { Delivered } from "@fleetward/shared/link/protocol";
import { PENDING, type Outcome } from "../bindings/outcomes.ts";
import { settingsOf } from "../bindings/settings.ts";
import { isRemoving, orderOf, type Assignment } from "../bindings/state.ts";
import { withoutPlaceholders } from "../fields/placeholders.ts";
import { countOf } from "../objects/count.ts";
import { ObjectProblem } from "../objects/errors.ts";
import { isPlacedBy, mayTake, readMarks, type Marks } from "../objects/marks.ts";
import { expires, type Observation } from "../objects/observation.ts";
import { provenanceOf, provenanceOfExisting } from "../objects/provenance.ts";
import { hookTurn, type HookTurn } from "../order/hook-turn.ts";
import { whyNotAdopted } from "./adopt.ts";
import type { Step } from "./context.ts";
import { accept, desiredState } from "./desired.ts";
import { ensureNamespace } from "./namespace-check.ts";
import { take } from "./place.ts";
import { handOver, update } from "./update.ts";

const TTL = "ttlSecondsAfterFinished";
/** The watch normally brings the hook back to the queue much sooner. */
const AGAIN: HookResult = { outcome: PENDING, againInMs: 1000 };

export interface HookResult {
  outcome: Outcome;
  againInMs?: number;
}

type HookAssignment = Assignment & { hook: NonNullable<Assignment["hook"]> };

export function isHook(assignment: Assignment): assignment is HookAssignment {
  return assignment.hook !== undefined;
}

/** A Job gets its time to live only once its result is recorded. Otherwise it could run and go unseen. */
function forRun({ manifest }: Delivered, run: string): KubeObject {
  const copy = cloneJson(manifest);
  if (expires(copy)) delete recordAt(copy, "spec")?.[TTL];
  copy.metadata.annotations = { ...copy.metadata.annotations, [ANNOTATION.hookRun]: run };
  return copy;
}

function othersOn({ tracked }: Step, assignment: Assignment): Assignment[] {
  return [...tracked.assignments.values()].filter((one) => one !== assignment);
}

/** Whether this agent has the link, and no other has moved the release on. If not, the hook is queued again later. */
async function isInCharge({ store, records, tracked }: Step, assignment: Assignment): Promise<boolean> {
  const [{ link }, { revision }] = [store, tracked];
  const isOrdered = !isRemoving(assignment) || link?.heard.has(orderOf(assignment));
  if (link && isOrdered && (await link.roundTrip())) {
    await records.reread(assignment.binding);
    return tracked.revision === revision;
  }
  store.awaitingLink.add(tracked.key);
  return false;
}

function inTheWay(why: string): ObjectProblem {
  return new ObjectProblem(
    REASON.alreadyExists,
    `the hook cannot run, since ${why}; delete it on the member`,
  );
}

/** Deletes or overwrites what has the hook's name. Only what Fleetward made is deleted, and never data. */
async function replace(
  step: Step,
  assignment: HookAssignment,
  found: KubeObject,
  marks: Marks,
  run: string,
): Promise<HookResult> {
  const { hub, protector, writer } = step;
  const { binding, key, hook } = assignment;
  const [present, settings] = [readMarks(found), settingsOf([binding])];
  const own = present?.hub === hub ? present : undefined;
  const isEntitled = own !== undefined || mayTake(found, hub, binding.placement);
  const provenance = own ? provenanceOf(found, own) : provenanceOfExisting(found, hub);
  const desired = desiredState(step, forRun(hook.delivered, run), { ...marks, provenance }, settings, {
    count: countOf(found),
  });
  if (isEntitled && isDeleted(key, "DeleteExceptData", provenance === "Adopted" || asksToBeKept(found))) {
    await writer.checkReplacement(desired.marked);
    await protector.beforeDeleting(found, "DeleteExceptData", marks);
    await writer.delete(found);
    return AGAIN;
  }
  if (rulesFor(kindKey(found)).finished)
    throw inTheWay(
      isEntitled
        ? "its last run is marked to be kept"
        : "an object of its name exists that Fleetward did not make",
    );
  const refusal = isEntitled ? undefined : whyNotAdopted(found, settings);
  if (refusal) throw refusal;
  const answer = own
    ? await update(writer, desired, found, { exact: true })
    : await handOver(writer, desired, await take(step, desired, hook.delivered.manifest, found, isEntitled));
  accept(step, desired, answer);
  return AGAIN;
}

async function start(step: Step, assignment: HookAssignment, run: string): Promise<HookResult> {
  const { hub, live, records, writer } = step;
  const { binding, key, since, origin, hook } = assignment;
  const { placement } = binding;
  const others = othersOn(step, assignment);
  const rival = others.find((one) => !isRemoving(one))?.binding.placement;
  if (rival !== undefined) {
    const message = `the placement ${rival} has this hook too, and would run it a second time; select it in only one`;
    return { outcome: { state: "failed", reason: REASON.conflict, message } };
  }
  if (others.length > 0) return AGAIN;
  const manifest = forRun(hook.delivered, run);
  writer.checkServed(manifest);
  await records.cover(binding, kindOfKey(key));
  const { namespace } = manifest.metadata;
  const blocker = namespace ? await ensureNamespace(step, namespace, [assignment]) : undefined;
  if (blocker) return { ...AGAIN, outcome: blocker };
  // The object is read first: an agent that has already run it and cleared it away recorded that beforehand.
  const found = await writer.read(key);
  if (found) live.observe(found);
  if (found?.metadata.deletionTimestamp || (found && live.get(key)?.hook?.run === run)) return AGAIN;
  if (!(await isInCharge(step, assignment))) return { outcome: PENDING };
  const marks: Marks = { hub, digest: hook.delivered.digest, placedBy: [{ placement, since, origin }] };
  if (found) return replace(step, assignment, found, marks, run);
  const desired = desiredState(
    step,
    manifest,
    { ...marks, provenance: "Created" },
    settingsOf([binding]),
    undefined,
  );
  accept(
    step,
    desired,
    await handOver(writer, desired, await writer.create(withoutPlaceholders(desired.marked))),
  );
  return AGAIN;
}

/** Gives false if there is nothing to do. */
async function clear(
  step: Step,
  assignment: HookAssignment,
  ours: Observation,
  deletes: boolean,
): Promise<boolean> {
  const { live, protector, writer } = step;
  const ttl = expires(assignment.hook.delivered.manifest)
    ? numberAt(assignment.hook.delivered.manifest, "spec", TTL)
    : undefined;
  const mayDelete =
    isDeleted(assignment.key, "DeleteExceptData", ours.keep) && othersOn(step, assignment).length === 0;
  const isDue = deletes ? mayDelete : ttl !== undefined && !ours.hook?.expires;
  if (!isDue || ours.metadata.deletionTimestamp) return false;
  if (!(await isInCharge(step, assignment))) return true;
  if (deletes) {
    await protector.beforeDeleting(ours, "DeleteExceptData", ours.marks);
    await writer.delete(ours);
  } else
    live.observe(await writer.patch(ours, { metadata: { uid: ours.metadata.uid }, spec: { [TTL]: ttl } }));
  return true;
}

/** Puts a placement's mark on what the same hook left under another, so that it stays when the release moves. */
async function join(step: Step, assignment: HookAssignment, ours: Observation): Promise<void> {
  const { live, store, writer } = step;
  const { binding, since, origin, hook } = assignment;
  const digests = [ours.marks.digest, ...othersOn(step, assignment).map((one) => one.hook?.delivered.digest)];
  if (!store.link?.heard.has(assignment) || !digests.includes(hook.delivered.digest)) return;
  const mark = { placement: binding.placement, since, origin };
  const placedBy = sortedBy([...ours.marks.placedBy, mark], ({ placement }) => placement);
  live.observe(await writer.setMarks(ours, { ...ours.marks, placedBy, provenance: ours.provenance }));
}

async function carryOut(
  step: Step,
  assignment: HookAssignment,
  { work, outcome }: HookTurn,
): Promise<HookResult> {
  const { binding, key } = assignment;
  const ours = step.live.get(key);
  if (ours && !isRemoving(assignment) && !isPlacedBy(ours.marks, binding.placement))
    await join(step, assignment, ours);
  if (work?.action === "start") return start(step, assignment, work.run);
  const isClearing = work && ours && (await clear(step, assignment, ours, work.action === "delete"));
  return isClearing && outcome.state === "applied" ? AGAIN : { outcome };
}

export async function reconcileHook(step: Step, assignment: HookAssignment): Promise<HookResult> {
  try {
    return await carryOut(step, assignment, hookTurn(step, assignment, assignment.hook));
  } catch (error) {
    if (hasStatus(error, 409)) return AGAIN;
    throw error;
  }
}
