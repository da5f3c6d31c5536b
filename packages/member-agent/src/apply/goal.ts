import type { ApplySettings } from "@fleetward/shared/api/apply-settings";
import { sameJson } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import type { Slot } from "../bindings/claim.ts";
import type { Context } from "./context.ts";
import { withMarks, type Marks } from "./marks.ts";
import { RepairPace } from "./pacing.ts";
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

/** Writing again what was already written is a repair. New content is never delayed. */
export function repairDelay(slot: Slot, marks: Marks): number {
  if (!sameJson(slot.applied?.marks, marks)) return 0;
  slot.pace ??= new RepairPace();
  return slot.pace.delay(Date.now());
}

/** Takes an answer as the state from which drift is measured. */
export function accept({ live }: Context, slot: Slot, marks: Marks, answer: KubeObject): Sighting {
  slot.applied = { marks, signature: signatureOf(answer) };
  slot.removed = undefined;
  slot.occupied = false;
  live.observe(answer);
  return live.get(slot.key) ?? live.sight(answer, marks);
}
