import { kindKey } from "@fleetward/shared/kube/object-key";
import { NAMESPACES, type KubeObject } from "@fleetward/shared/kube/resource";
import { planObject, wantsObject } from "../bindings/plan.ts";
import { settingsOf } from "../bindings/settings.ts";
import { withoutPlaceholders } from "../fields/placeholders.ts";
import { leaveAlone } from "../fields/ignored.ts";
import { countOf } from "../objects/count.ts";
import { mayTake } from "../objects/marks.ts";
import { expires } from "../objects/observation.ts";
import { provenanceOfExisting } from "../objects/provenance.ts";
import { adopt, whyNotAdopted } from "./adopt.ts";
import type { Step } from "./context.ts";
import { accept, desiredState, type Desired } from "./desired.ts";
import { ensureNamespace } from "./namespace-check.ts";
import { awaitHubToPlace } from "./overtaken.ts";
import { awaitRepair, isRepair, noteRecreation, appliedResult } from "./repair.ts";
import { takeRestored } from "./restored.ts";
import { ENDED, type Result } from "./result.ts";
import { createOnce, leaveGone } from "./run-once.ts";
import { keepScaledClaims } from "./scaling.ts";
import { handOver } from "./update.ts";

async function create(step: Step, desired: Desired): Promise<KubeObject> {
  const { namespaces, writer } = step;
  if (expires(desired.marked)) return createOnce(step, desired);
  const created = await writer.create(withoutPlaceholders(desired.marked));
  if (kindKey(created) === kindKey(NAMESPACES) && desired.marks.placedBy.some(({ origin }) => !origin))
    await namespaces.noteCreated(created);
  return created;
}

export async function take(
  step: Step,
  desired: Desired,
  manifest: KubeObject,
  existing: KubeObject,
  entitled: boolean,
): Promise<KubeObject> {
  const { writer } = step;
  const sameVersion = existing.apiVersion === manifest.apiVersion;
  const found = sameVersion
    ? existing
    : await writer.reread(existing, manifest.apiVersion, { unchanged: true });
  const adopted = entitled ? found : await adopt(writer, desired, manifest, found);
  const live = await takeRestored(writer, desired, adopted);
  await keepScaledClaims(step, desired, live);
  return writer.take(leaveAlone(desired.marked, live, desired.ignored).manifest, live);
}

/** Creates an object that is not placed, or takes the one that is there if a placement has the right to. */
export async function place(step: Step, existing: KubeObject | undefined): Promise<Result> {
  const { hub, autoscalers, intents, tracked, writer } = step;
  const gone = existing ? undefined : leaveGone(step);
  if (gone) return gone;
  const wanting = intents.filter(wantsObject);
  if (wanting.length === 0) return ENDED;
  const entitled = wanting.filter(({ placement }) => !existing || mayTake(existing, hub, placement));
  const refusal = existing && entitled.length === 0 && whyNotAdopted(existing, settingsOf(wanting));
  if (refusal) throw refusal;
  // An object that someone deleted comes back for the placements that had it, not for one in conflict with them.
  const before = existing || tracked.removed ? undefined : tracked.seen?.marks;
  const placedBy = before?.placedBy.filter((mark) => wanting.some((i) => i.placement === mark.placement));
  const kept = placedBy && before && { ...before, placedBy };
  const plan = planObject(hub, [...new Set([...entitled, ...wanting])], kept);
  if (plan.action !== "place" || !plan.manifest) return ENDED;
  const { manifest } = plan;
  const { namespace } = manifest.metadata;
  const present = existing && { count: countOf(existing) };
  if (namespace && present?.count) await autoscalers.refresh(namespace);
  const deciding = existing ? wanting : wanting.filter(({ placement }) => plan.served.includes(placement));
  // An adopted object that is created again stays Adopted, so that a removal does not delete it.
  const provenance = existing ? provenanceOfExisting(existing, hub) : (tracked.seen?.provenance ?? "Created");
  const marks = { ...plan.marks, provenance };
  const desired = desiredState(step, manifest, marks, settingsOf(deciding), present);
  const toWanting = ({ outcomeOf, ...result }: Result): Result => ({
    ...result,
    outcomeOf: (intent) => (wantsObject(intent) ? outcomeOf(intent) : "ended"),
  });
  const repairs = isRepair(tracked, desired.marks);
  const waiting = repairs && awaitRepair(step, plan);
  if (waiting) return toWanting(waiting);
  const unconfirmed = await awaitHubToPlace(step);
  if (unconfirmed) return unconfirmed;
  if (namespace) {
    writer.checkServed(manifest);
    const assignments = plan.served.flatMap((placement) => tracked.assignments.get(placement) ?? []);
    const blocker = await ensureNamespace(step, namespace, assignments);
    if (blocker) return { outcomeOf: (intent) => (wantsObject(intent) ? blocker : "ended") };
  }
  const answer = await (existing
    ? take(step, desired, manifest, existing, entitled.length > 0)
    : create(step, desired));
  const ours = accept(step, desired, await handOver(writer, desired, answer));
  if (repairs) noteRecreation(step);
  return toWanting(appliedResult(step, plan, ours));
}
