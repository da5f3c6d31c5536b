import { inStageOrder } from "@fleetward/engine/objects/manifest-set";
import { isFailure, problemsOf } from "@fleetward/engine/preview/problems";
import { howToJoin } from "@fleetward/shared/api/declared-member";
import { describePlacement } from "@fleetward/shared/api/placement";
import { UserError } from "@fleetward/shared/errors";
import type { Kube } from "@fleetward/shared/runtime/ports";
import type { ResultFlags } from "../cluster/flags.ts";
import { getPlacement, resolveOnHub } from "../cluster/placements.ts";
import { errorLine } from "../terminal/failure.ts";
import { printObjects, progress } from "../terminal/output.ts";
import { masked } from "./mask.ts";
import { noteRollout, problemWithReason, warnOfUnread } from "./notes.ts";
import { readPlan, takeSnapshot } from "./snapshot.ts";

interface RenderFlags extends ResultFlags {
  member: string;
}

export async function printRendering(kube: Kube, name: string, flags: RenderFlags): Promise<void> {
  const { member, output } = flags;
  const key = await resolveOnHub(kube, name, flags);
  const [hub, placement] = await Promise.all([takeSnapshot(kube), getPlacement(kube, key)]);
  if (!placement) throw new UserError(`${describePlacement(key)} has just been deleted`);
  const declared = hub.declared.find(({ metadata }) => metadata.name === member);
  if (declared) throw new UserError(`nothing is rendered before the join: ${howToJoin(declared)}`);
  if (!hub.members.some(({ metadata }) => metadata.name === member))
    throw new UserError(`there is no member ${member}; see \`fleetward member list\``);
  const plan = await readPlan(hub, placement);
  const manifests = plan.renderings.get(member)?.manifests;
  if (!manifests)
    throw new UserError(
      `${describePlacement(key)} does not pick ${member}; \`fleetward status ${name}\` shows its members`,
    );
  warnOfUnread(hub);
  noteRollout(placement);
  const problems = problemsOf(plan, member);
  for (const problem of problems) {
    const text = `on ${member}: ${problemWithReason(problem)}`;
    if (isFailure(problem)) process.stderr.write(errorLine(text));
    else progress(`warning: ${text}`);
  }
  if (problems.some(isFailure)) {
    process.exitCode = 1;
    return;
  }
  const objects = inStageOrder([...manifests.keys()].sort())
    .flatMap((object) => manifests.get(object) ?? [])
    .map(({ json }) => masked(json));
  if (objects.length === 0) progress(`${describePlacement(key)} has no objects for ${member}`);
  await printObjects(objects, output);
}
