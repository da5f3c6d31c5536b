// What became of an override in one placement. One that selects many keeps this for each, so a change redoes only one.
import { MAX_MESSAGE, MAX_PROBLEMS } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import type { Override, OverrideProblem } from "@fleetward/shared/api/override";
import { FOREIGN_ENTRY } from "@fleetward/shared/api/override-scope";
import { sortedBy } from "@fleetward/shared/data/order";
import { truncate } from "@fleetward/shared/errors";
import { nameKey } from "@fleetward/shared/kube/resource";
import { problemWith } from "../objects/problem.ts";
import { useOf } from "../render/overrides/apply.ts";
import type { Rendering } from "../render/rendering.ts";

export interface EntryUsage {
  /** How far the entry got. It is `unknown` where an object failed to render, and so has not been through every entry. */
  reach: "otherNamespace" | "noMember" | "noObject" | "matched" | "unknown";
  /** The containers that it names, and those of them that some object has. */
  named: string[];
  found: string[];
}

export interface Usage {
  /** The version of the override that this describes, as `versionOf` gives it. */
  version: string;
  members: number;
  problems: OverrideProblem[];
  entries: EntryUsage[];
}

export function versionOf({ metadata }: Override): string {
  return `${metadata.uid} ${metadata.generation}`;
}

function failuresOf(key: string, byMember: ReadonlyMap<string, Rendering>): OverrideProblem[] {
  const problems: OverrideProblem[] = [];
  for (const [member, { failures }] of sortedBy(byMember, ([name]) => name)) {
    if (problems.length >= MAX_PROBLEMS) break;
    for (const [object, { entry, message }] of sortedBy(failures, ([name]) => name)) {
      if (entry?.override !== key) continue;
      const problem = problemWith(object, REASON.overrideFailed, truncate(message, MAX_MESSAGE));
      problems.push({ entry: entry.index, member, ...problem });
    }
  }
  return problems.slice(0, MAX_PROBLEMS);
}

function entryUsage(key: string, index: number, renderings: readonly Rendering[]): EntryUsage {
  const resolved = renderings.flatMap((rendering) =>
    rendering.renderInputs.entries
      .filter((one) => one.override === key && one.index === index)
      .map((one) => ({ rendering, ...one })),
  );
  const isUsed = (container?: string): boolean =>
    resolved.some((one) => one.rendering.isUsed(useOf(one, container)));
  const containers = resolved
    .flatMap(({ entry }) => entry.images ?? [])
    .flatMap(({ container }) => container ?? []);
  const named = [...new Set(containers)].sort();
  const usage = { named, found: named.filter((name) => isUsed(name)) };
  if (resolved.length === 0) return { reach: "noMember", ...usage };
  if (resolved.some(({ rendering }) => rendering.failures.size > 0)) return { reach: "unknown", ...usage };
  return { reach: isUsed() ? "matched" : "noObject", ...usage };
}

/** `override` is as it holds for the placement, and `byMember` has the renderings of that placement's members. */
export function usageOf(override: Override, byMember: ReadonlyMap<string, Rendering>): Usage {
  const [key, renderings] = [nameKey(override.metadata), [...new Set(byMember.values())]];
  return {
    version: versionOf(override),
    members: byMember.size,
    problems: failuresOf(key, byMember),
    entries: override.spec.entries.map((entry, index) =>
      entry === FOREIGN_ENTRY
        ? { reach: "otherNamespace", named: [], found: [] }
        : entryUsage(key, index, renderings),
    ),
  };
}
