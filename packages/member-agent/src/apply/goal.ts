import type { ApplySettings } from "@fleetward/shared/api/apply-settings";
import { sameJson } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import type { Slot } from "../bindings/claim.ts";
import { rewrittenPaths } from "../fields/rewritten.ts";
import type { Context } from "./context.ts";
import { afterEdit } from "./fight.ts";
import { withMarks, type Marks } from "./marks.ts";
import { ignoredPaths } from "./settings.ts";
import { signatureOf, type Sighting } from "./sighting.ts";

const REPLICAS = "/spec/replicas";

/** What one object is to become. */
export interface Goal {
  marks: Marks;
  /** The manifest, with those marks. */
  marked: KubeObject;
  ignored: string[];
  settings: ApplySettings;
}

export function withGuardMark(marks: Marks, { guard }: ApplySettings): Marks {
  return { ...marks, unguarded: guard === "Disabled" || undefined };
}

export function goalOf(context: Context, manifest: KubeObject, held: Marks, settings: ApplySettings): Goal {
  const scaled = context.autoscalers.targets(manifest) ? [REPLICAS] : [];
  const ignored = [...new Set([...ignoredPaths(settings, manifest), ...scaled])].sort();
  const marks = {
    ...withGuardMark(held, settings),
    ignored: ignored.length > 0 ? JSON.stringify(ignored) : undefined,
  };
  return { marks, marked: withMarks(manifest, marks), ignored, settings };
}

export function rewrittenIn({ marked, ignored }: Goal, object: KubeObject): string[] | undefined {
  const paths = rewrittenPaths(marked, object, ignored);
  return paths.length > 0 ? paths : undefined;
}

/** Takes an answer as the state from which drift is measured. */
export function accept({ live }: Context, slot: Slot, goal: Goal, answer: KubeObject): Sighting {
  const { marks } = goal;
  const before = slot.applied?.marks;
  if (!sameJson(before, marks)) {
    slot.series = before?.ignored === marks.ignored ? afterEdit(slot.series, Date.now()) : undefined;
    slot.overruled = undefined;
  }
  slot.applied = { marks, signature: signatureOf(answer), rewritten: rewrittenIn(goal, answer) };
  slot.removed = undefined;
  slot.occupied = false;
  live.observe(answer);
  const ours = live.get(slot.key) ?? live.sight(answer, marks);
  if (ours.signature !== slot.applied.signature) isAsApplied(slot, ours, answer);
  return ours;
}

/**
 * Whether an object that was just read is as the last apply left it. The watch may show it in another API version,
 * and so with another signature, which is then remembered too.
 */
export function isAsApplied({ applied }: Slot, ours: Sighting, live: KubeObject): boolean {
  if (applied?.signature !== signatureOf(live)) return false;
  if (ours.metadata.resourceVersion === live.metadata.resourceVersion) applied.watched = ours.signature;
  return true;
}
