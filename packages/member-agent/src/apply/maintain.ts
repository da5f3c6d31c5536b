import { canonicalJson, sameJson, valueAt } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import type { Slot } from "../bindings/claim.ts";
import { leaveAlone, ownershipWithout } from "../fields/ignored.ts";
import { keepScaledClaims } from "../keeping/scaling.ts";
import { update } from "../strategies/ignore.ts";
import { immutableFields, makeWay } from "../strategies/recreate.ts";
import { drifted, pathsToChange } from "../strategies/report-drift.ts";
import type { Context } from "./context.ts";
import { accept, goalOf, repairDelay, withGuardMark, type Goal } from "./goal.ts";
import { withMarks, type Marks } from "./marks.ts";
import type { Hold, Intent } from "./plan.ts";
import { applied } from "./problems.ts";
import { settingsOf } from "./settings.ts";
import { isUntouched, type Sighting } from "./sighting.ts";
import { held, LEAVING, postponed, type Verdict } from "./verdict.ts";

/** Changes the marks and no content. */
async function remark({ live, writer }: Context, ours: Sighting, marks: Marks): Promise<Sighting> {
  const kept = { ...marks, ignored: ours.marks.ignored };
  if (sameJson(ours.marks, kept)) return ours;
  const answer = await writer.remark(ours, kept);
  live.observe(answer);
  return live.sight(answer, kept);
}

function isSettled({ applied: last }: Slot, { marks }: Goal, ours: Sighting): boolean {
  return last?.signature === ours.signature && sameJson(last.marks, marks) && sameJson(ours.marks, marks);
}

function needsNoWrite({ marked, ignored }: Goal, live: KubeObject): boolean {
  return (
    isUntouched(live, leaveAlone(marked, live, ignored).manifest) && !ownershipWithout(marked, live, ignored)
  );
}

/** The paths at which an object has drifted. Each version of it is compared once. */
async function driftOf({ writer }: Context, slot: Slot, goal: Goal, ours: Sighting): Promise<string[]> {
  const basis = canonicalJson([ours.metadata.uid, ours.metadata.resourceVersion, goal.marks]);
  if (slot.compared?.basis !== basis) {
    const live = await writer.reread(ours, goal.marked.apiVersion);
    const paths = await pathsToChange(writer, withMarks(goal.marked, ours.marks), goal.ignored, live);
    slot.compared = { basis, paths };
  }
  return slot.compared.paths;
}

/** Keeps a placed object as its holders want it. */
export async function maintain(
  context: Context,
  slot: Slot,
  intents: readonly Intent[],
  plan: Hold,
  ours: Sighting,
): Promise<Verdict> {
  const { autoscalers, writer } = context;
  const { manifest } = plan;
  const settings = settingsOf(intents.filter(({ placement }) => plan.served.includes(placement)));
  const done = (now: Sighting): Verdict => held(plan, (placement) => applied(now, placement));
  if (!manifest) return done(await remark(context, ours, withGuardMark(plan.marks, settings)));

  let goal = goalOf(context, manifest, plan.marks, settings);
  if (isSettled(slot, goal, ours)) return done(ours);
  const { namespace } = manifest.metadata;
  const mayBeScaled = !ours.ownsReplicas && valueAt(manifest, "spec", "replicas") !== undefined;
  if (namespace && mayBeScaled && !autoscalers.targets(manifest)) {
    await autoscalers.refresh(namespace);
    goal = goalOf(context, manifest, plan.marks, settings);
  }
  const sameMarks = sameJson(ours.marks, goal.marks);
  if (!slot.applied && sameMarks) {
    const live = await writer.reread(ours, manifest.apiVersion);
    if (needsNoWrite(goal, live)) return done(accept(context, slot, goal.marks, live));
  }
  if (settings.drift === "Report" && ours.marks.digest === goal.marks.digest) {
    const paths = await driftOf(context, slot, goal, ours);
    if (paths.length > 0) {
      await remark(context, ours, goal.marks);
      return held(plan, () => drifted(paths));
    }
    if (sameMarks) return done(ours);
  }
  const delay = repairDelay(slot, goal.marks);
  if (delay > 0) return postponed(delay);
  // A stored manifest is good only for the version whose marks were checked, and never a reason to delete.
  const fromHub = intents.some(
    ({ placement, delivered, restored }) => delivered && !restored && plan.served.includes(placement),
  );
  await keepScaledClaims(context, goal, ours, intents);
  try {
    return done(accept(context, slot, goal.marks, await update(writer, goal, ours, { exact: !fromHub })));
  } catch (error) {
    const fields = immutableFields(error);

    if (fields.length === 0 || !fromHub) throw error;
    await makeWay(context, goal, ours, fields);
    slot.removed = ours.metadata.uid;
    return LEAVING;
  }
}
