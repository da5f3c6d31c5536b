import { MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import { ANNOTATION } from "@fleetward/shared/api/names";
import { describePlacement } from "@fleetward/shared/api/placement";
import { UserError } from "@fleetward/shared/errors";
import { unless } from "@fleetward/shared/kube/api-error";
import type { KubeClient } from "@fleetward/shared/kube/client";
import type { GlobalFlags } from "../cluster/connect.ts";
import { annotate, namespaceOf, resolvePlacement } from "../cluster/placements.ts";
import { readOne } from "../status/read.ts";
import { canAsk, confirm } from "../terminal/confirm.ts";
import { printResult, progress, type OutputFlags } from "../terminal/output.ts";
import { waitingIn, waitingLists } from "./waiting.ts";

export interface ApproveFlags extends GlobalFlags, OutputFlags {
  yes?: boolean;
  dryRun?: boolean;
}

/** Shows what waits for approval, and approves exactly that. */
export async function approve(client: KubeClient, name: string, flags: ApproveFlags): Promise<void> {
  const key = await resolvePlacement(client, name, namespaceOf(client, flags));
  const {
    placements: [placement],
    bindings,
    partial,
  } = await readOne(client, key);
  if (partial)
    throw new UserError("you may not list ResourceBindings, which say what is held; ask for that right");
  const members = placement?.status?.rollout?.approval
    ? await unless([403], client.list(MEMBER_CLUSTERS))
    : undefined;
  const waiting = placement && waitingIn(placement, bindings, members);
  if (!waiting) {
    throw new UserError(
      `nothing in ${describePlacement(key)} waits for approval; see \`fleetward status ${name}\``,
    );
  }
  const { removals, stage, withheld, move } = waiting;
  const removes = removals.length > 0;
  const mustAsk = removes || Boolean(withheld ?? move);
  await printResult(flags, waiting, waitingLists(waiting).flat());
  if (flags.dryRun) return;
  if (!flags.yes && canAsk() && !(await confirm("Go ahead?")))
    throw new UserError("it was not approved; nothing has changed");
  if (!flags.yes && !canAsk() && mustAsk)
    throw new UserError("there is no terminal to ask on; pass --yes to approve");
  await annotate(client, placement, {
    ...(removes && { [ANNOTATION.approvedRemovals]: removals.map(({ token }) => token).join() }),
    ...(withheld && { [ANNOTATION.approvedWithheld]: withheld.token }),
    ...(move && { [ANNOTATION.approvedMove]: move.token }),
    ...(stage && { [ANNOTATION.approvedStage]: stage.token }),
  });
  if (stage) progress(`Approved stage ${stage.name}, for revision ${stage.revision} only.`);
  if (mustAsk) progress("Approved. If what is held has changed meanwhile, it stays held.");
}
