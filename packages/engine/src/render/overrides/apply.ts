import { matchesObject } from "@fleetward/shared/api/matching";
import type { ObjectSelector } from "@fleetward/shared/api/selectors";
import { cloneJson } from "@fleetward/shared/data/json";
import { UserError } from "@fleetward/shared/errors";
import { kindKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { withoutStringData } from "../../objects/unpack.ts";
import { mergeMap } from "./merge.ts";
import { applyPatches } from "./patch.ts";
import { costOfParts, describeBug, Effort } from "./refusal.ts";
import type { Changes, ResolvedEntry } from "./resolve.ts";
import { checkResult } from "./result.ts";
import { setImages, setReplicas, type MadeImages } from "./workload.ts";

/** An entry cannot be applied to an object. The message holds none of the object's data. */
export class OverrideError extends UserError {
  readonly entry: ResolvedEntry;

  constructor(entry: ResolvedEntry, message: string) {
    super(message);
    this.entry = entry;
  }
}

export interface Overridden {
  /** Undefined when it is omitted. */
  object: KubeObject | undefined;
  /** The `useOf` each entry that matched, and of each named container that was found. */
  used: string[];
}

/** An entry without a target covers every object. */
export function covers(target: ObjectSelector | undefined, object: KubeObject): boolean {
  return !target || matchesObject(target, object);
}

export function useOf({ override, index }: { override: string; index: number }, container?: string): string {
  return container === undefined ? `${override} ${index}` : `${override} ${index} ${container}`;
}

function hasOnlyValues({ entry, error }: ResolvedEntry): boolean {
  return error === undefined && Object.keys(entry).every((field) => field === "target" || field === "values");
}

/** The steps that follow `replicas` and `images`. They may change `draft`. */
function edit(draft: KubeObject, changes: Changes, effort: Effort): KubeObject {
  const { labels, annotations, merge, patches } = changes;
  if (labels) draft.metadata.labels = { ...draft.metadata.labels, ...labels };
  if (annotations) draft.metadata.annotations = { ...draft.metadata.annotations, ...annotations };
  const merged = merge ? (mergeMap(draft, merge, kindKey(draft), effort) as KubeObject) : draft;
  if (patches) applyPatches(merged, patches, effort);
  return merged;
}

/**
 * An object as one member gets it. Targets are matched against `source`, which is never changed.
 * `countPath` is where a divided workload has its replica count.
 */
export function applyEntries(
  source: KubeObject,
  entries: readonly ResolvedEntry[],
  countPath?: readonly string[],
): Overridden {
  const matching = entries.filter((one) => covers(one.entry.target, source) && !hasOnlyValues(one));
  if (matching.length === 0) return { object: source, used: [] };
  const used = new Set<string>();
  const images: MadeImages = new Map();
  const effort = new Effort();
  let draft = cloneJson(source);
  let omitted = false;
  for (const [position, resolved] of matching.entries()) {
    const { entry, error } = resolved;
    if (error !== undefined) throw new OverrideError(resolved, error);
    used.add(useOf(resolved));
    try {
      // Each entry goes through the whole object. The first is not charged, since reading the object costs as much.
      const cost = matching.length > 1 ? costOfParts(draft) : 0;
      effort.foresee(cost * (matching.length - Math.max(position, 1)));
      if (position > 0) effort.spend(cost);
      setReplicas(draft, entry, countPath);
      for (const container of setImages(draft, entry, images, effort)) used.add(useOf(resolved, container));
      draft = edit(draft, entry, effort);
      checkResult(source, draft, effort);
      // Sent as stringData, a key would stay on the member after its entry is removed.
      draft = withoutStringData(draft);
    } catch (failure) {
      // No error may reach the caller's loop over other objects or members.
      throw new OverrideError(
        resolved,
        failure instanceof UserError ? failure.message : describeBug(failure),
      );
    }
    omitted = entry.omit ?? omitted;
  }
  return { object: omitted ? undefined : draft, used: [...used] };
}

/** What becomes of an object, for callers that leave the reporting of a failure to the member's rendering. */
export function outcomeOf(...args: Parameters<typeof applyEntries>): KubeObject | "omitted" | "failed" {
  try {
    return applyEntries(...args).object ?? "omitted";
  } catch (error) {
    if (error instanceof OverrideError) return "failed";
    throw error;
  }
}
