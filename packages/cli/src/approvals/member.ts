import { approvedRemovals } from "@fleetward/shared/api/approvals";
import { ANNOTATION, LABEL } from "@fleetward/shared/api/names";
import { describePlacement } from "@fleetward/shared/api/placement";
import { placementKeyOf, RESOURCE_BINDINGS } from "@fleetward/shared/api/resource-binding";
import { sortedBy } from "@fleetward/shared/data/order";
import { counted } from "@fleetward/shared/data/plural";
import { UserError } from "@fleetward/shared/errors";
import { unless } from "@fleetward/shared/kube/api-error";
import type { KubeClient } from "@fleetward/shared/kube/client";
import { DNS_LABEL } from "@fleetward/shared/api/schema";
import { annotate, getPlacement } from "../cluster/placements.ts";
import { canAsk, confirm } from "../terminal/confirm.ts";
import { printResult, progress } from "../terminal/output.ts";
import type { ApproveFlags } from "./approve.ts";
import { heldRemovals, removalLines } from "./removals.ts";

/** Shows the placements that are held on one member, and approves taking exactly those off it. */
export async function approveMember(client: KubeClient, member: string, flags: ApproveFlags): Promise<void> {
  if (!DNS_LABEL.test(member))
    throw new UserError(`"${member}" is no member's name; see \`fleetward member list\``);
  const { namespace } = flags;
  const labelSelector = `${LABEL.member}=${member}`;
  const bindings = await unless([403], client.list(RESOURCE_BINDINGS, { namespace, labelSelector }));
  if (!bindings) {
    throw new UserError(
      `you may not list ResourceBindings in ${namespace ?? "all namespaces"}; give a namespace of yours with -n, or ask for that right`,
    );
  }
  const removals = sortedBy(bindings, placementKeyOf)
    .filter(({ spec }) => spec.held && spec.member === member)
    .flatMap((binding) =>
      heldRemovals([binding]).map((removal) => ({ placement: placementKeyOf(binding), ...removal })),
    );
  if (removals.length === 0)
    throw new UserError(`no placement waits for approval to leave ${member}; see \`fleetward status -A\``);
  await printResult(flags, { member, removals }, [
    `${counted(removals.length, "placement")} would leave ${member}. Objects annotated ${ANNOTATION.keep} are only released.`,
    ...removals.flatMap((removal) => [
      describePlacement(removal.placement),
      ...removalLines([removal]).map((line) => `  ${line}`),
    ]),
  ]);
  if (flags.dryRun) return;
  if (!flags.yes && !canAsk()) throw new UserError("there is no terminal to ask on; pass --yes to approve");
  if (!flags.yes && !(await confirm("Go ahead?")))
    throw new UserError("it was not approved; nothing has changed");
  for (const { placement: key, token } of removals) {
    const placement = await getPlacement(client, key);
    if (!placement) continue;
    // An approval for another member may not have been acted on yet.
    const tokens = new Set([...approvedRemovals(placement), token]);
    await annotate(client, placement, { [ANNOTATION.approvedRemovals]: [...tokens].join() });
  }
  progress("Approved. If what is held has changed meanwhile, it stays held.");
}
