import { isFailure } from "@fleetward/engine/preview/problems";
import { describePlacement } from "@fleetward/shared/api/placement";
import { UserError } from "@fleetward/shared/errors";
import { nameKey } from "@fleetward/shared/kube/resource";
import type { Kube } from "@fleetward/shared/runtime/ports";
import type { ResultFlags } from "../cluster/flags.ts";
import { requireHub } from "../cluster/hub.ts";
import { namespaceOf } from "../cluster/placements.ts";
import { readPaths } from "../manifests/paths.ts";
import { printResult, progress } from "../terminal/output.ts";
import type { Action } from "./actions.ts";
import { forecast } from "./forecast.ts";
import { groupsOf, linesOf, type Group } from "./groups.ts";
import { noteRollout, noteStandstills, problemWithReason, warnOfInexact, warnOfUnread } from "./notes.ts";
import { propose } from "./proposal.ts";
import { overlay, takeSnapshot } from "./snapshot.ts";

interface DiffFlags extends ResultFlags {
  filename: string[];
}

const MEMBERSHIP: Record<Group["membership"], string> = {
  kept: "",
  gained: " (newly picked)",
  lost: " (no longer picked)",
  held: " (no longer picked; held until `fleetward approve`)",
};

const REMARKS: Partial<Record<Action, string>> = {
  release: ": it stays on the member, no longer managed",
  leave: ": another placement keeps it on the member",
  hold: ": its removal waits for `fleetward approve`",
};

function groupLines(group: Group): string[] {
  return [
    `=== ${group.placement} on ${group.members.join(", ")}${MEMBERSHIP[group.membership]}`,
    ...group.problems.map(
      (problem) => `${isFailure(problem) ? "failure" : "problem"} ${problemWithReason(problem)}`,
    ),
    ...group.resolved.map(({ reason, object }) => `resolved ${[reason, object].filter(Boolean).join(": ")}`),
    ...(group.settings ? ["change the placement's settings", ...linesOf(group.settings)] : []),
    ...group.objects.flatMap(({ object, action, diff }) => [
      `${action} ${object}${REMARKS[action] ?? ""}`,
      ...linesOf(diff),
    ]),
  ];
}

export async function printDiff(kube: Kube, flags: DiffFlags): Promise<void> {
  const manifests = await readPaths(flags.filename);
  await requireHub(kube);
  const hub = await takeSnapshot(kube);
  const home = { namespace: namespaceOf(kube, flags), strict: flags.namespace !== undefined };
  const { objects, current, catalog } = await propose(kube, hub.catalog, manifests, home);
  const outlook = await forecast(overlay(hub, current, hub.catalog), overlay(hub, objects, catalog), objects);
  const groups = await groupsOf(outlook, catalog);
  warnOfUnread(hub);
  for (const { placement, live, members } of outlook.changes) {
    noteRollout(placement);
    noteStandstills(
      hub,
      nameKey(placement.metadata),
      live,
      members.map(({ member }) => member),
    );
  }
  warnOfInexact(hub, objects);
  for (const key of outlook.missing)
    progress(`warning: an override names ${describePlacement(key)}, which was not found`);
  if (groups.length === 0) progress("No member would change.");
  else process.exitCode = 1;
  const lines = groups.flatMap((group, index) => [...(index > 0 ? [""] : []), ...groupLines(group)]);
  await printResult(flags, { groups, unread: [...hub.unread].sort() }, lines);
  const failing = groups.filter(({ problems }) => problems.some(isFailure)).flatMap(({ members }) => members);
  if (failing.length > 0)
    throw new UserError(
      `rendering would fail for ${[...new Set(failing)].join(", ")}; correct the failures that the diff lists`,
    );
}
