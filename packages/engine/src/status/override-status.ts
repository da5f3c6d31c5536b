import { MAX_PROBLEMS, type Finding, type Problem } from "@fleetward/shared/api/conditions";
import { CONDITION, MANAGER, REASON } from "@fleetward/shared/api/names";
import type { Override, OverrideProblem, OverrideStatus } from "@fleetward/shared/api/override";
import { placementNamedBy } from "@fleetward/shared/api/override-scope";
import { describePlacement } from "@fleetward/shared/api/placement";
import type { StatusPart } from "@fleetward/shared/api/status-writer";
import { firstBy } from "@fleetward/shared/data/order";
import { counted } from "@fleetward/shared/data/plural";
import { findingFrom, unlessEmpty } from "./findings.ts";
import type { EntryUsage, Usage } from "./override-usage.ts";

/** By each placement that an override holds for. Undefined for one that is yet to be rendered with it. */
export type Usages = ReadonlyMap<string, Usage | undefined>;

/** What to say of an entry, if it matches nothing in any placement. `whose` names the placements. */
function mismatchesOf(usages: readonly EntryUsage[], whose: string): string[] {
  const reaches = new Set(usages.map(({ reach }) => reach));
  if (reaches.has("unknown")) return [];
  if (!reaches.has("matched"))
    return reaches.has("noMember") && !reaches.has("noObject")
      ? [`its clusters match none of ${whose} members`]
      : [`its target matches none of ${whose} objects`];
  const found = new Set(usages.flatMap((usage) => usage.found));
  const missing = new Set(usages.flatMap(({ named }) => named)).difference(found);
  return [...missing].sort().map((name) => `no object that it targets has a container named ${name}`);
}

function warningsOf(override: Override, usages: readonly Usage[]): OverrideProblem[] {
  const [named, reason] = [placementNamedBy(override), REASON.matchesNothing];
  if (usages.length === 0) {
    const message = named
      ? `there is no ${describePlacement(named)}; correct spec.placement`
      : "no placement matches spec.placements, in the namespaces that the entries target";
    return [{ reason, message }];
  }
  return [...override.spec.entries.keys()].flatMap((entry) =>
    mismatchesOf(
      usages.flatMap(({ entries }) => entries[entry] ?? []),
      named ? "the placement's" : "the placements'",
    ).map((message) => ({ entry, reason, message })),
  );
}

/** Each placement gets one problem before any gets a second, so that none hides another. */
function problemsAcross(usages: Usages): OverrideProblem[] {
  const failing = [...usages].filter(([, usage]) => usage?.problems.length);
  const first = firstBy(failing, MAX_PROBLEMS, ([placement]) => placement);
  return Array.from({ length: MAX_PROBLEMS }, (_, turn) =>
    first.flatMap(([placement, usage]) => {
      const problem = usage?.problems[turn];
      return problem ? { placement, ...problem } : [];
    }),
  ).flat();
}

/** A finding whose message says which entry, placement and member the first problem is about. */
function toFinding(type: string, problems: OverrideProblem[], fine: Problem): Finding {
  const finding = findingFrom(type, problems, 1, fine);
  const { entry, placement, member } = problems[0] ?? {};
  const where = [
    entry !== undefined && `entry ${entry}`,
    placement && `in ${describePlacement(placement)}`,
    member && `on ${member}`,
  ].filter(Boolean);
  return where.length > 0 ? { ...finding, message: `${where.join(" ")}: ${finding.message}` } : finding;
}

/**
 * An override's status. One that names a placement is not Ready without it. One that selects placements is meant to be
 * there before them, and a placement that is stuck must not hide what fails in the others.
 */
export function overridePart(override: Override, usages: Usages): StatusPart<OverrideStatus> {
  const isNamed = placementNamedBy(override) !== undefined;
  const known = [...usages.values()].filter((usage) => usage !== undefined);
  const unrendered = [...usages.keys()].filter((placement) => !usages.get(placement));
  const [awaited] = firstBy(unrendered, 1, (placement) => placement);
  const problems = isNamed ? known.flatMap((usage) => usage.problems) : problemsAcross(usages);
  const warnings = awaited ? [] : warningsOf(override, known);
  const served = isNamed ? counted(known[0]?.members ?? 0, "member") : counted(usages.size, "placement");
  const findings = [
    toFinding(CONDITION.ready, isNamed && usages.size === 0 ? warnings : problems, {
      reason: REASON.rendered,
      message: `rendered for ${served}`,
    }),
    toFinding(CONDITION.matched, warnings, { reason: REASON.matched, message: "every entry matches" }),
  ];
  const pending = awaited && {
    holds: undefined,
    reason: REASON.pending,
    message: `it is yet to be rendered for ${counted(unrendered.length, "placement")}, such as ${describePlacement(awaited)}`,
  };
  return {
    manager: MANAGER.renderer,
    fields: {
      observedGeneration: override.metadata.generation,
      placements: isNamed ? undefined : usages.size,
      problems: unlessEmpty(problems.slice(0, MAX_PROBLEMS)),
      warnings: unlessEmpty(warnings.slice(0, MAX_PROBLEMS)),
    },
    findings: findings.map((finding) => (pending && finding.holds ? { ...finding, ...pending } : finding)),
  };
}
