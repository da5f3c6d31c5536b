import { ANNOTATION } from "@fleetward/shared/api/names";
import { describePlacement } from "@fleetward/shared/api/placement";
import { UserError } from "@fleetward/shared/errors";
import type { KubeClient } from "@fleetward/shared/kube/client";
import type { GlobalFlags } from "../cluster/connect.ts";
import { annotate, namespaceOf, resolvePlacement } from "../cluster/placements.ts";
import { readOne } from "../status/read.ts";
import { canAsk, confirm } from "../terminal/confirm.ts";
import { printResult, progress, type OutputFlags } from "../terminal/output.ts";
import { moveLines } from "./move.ts";
import { heldRemovals, removalLines } from "./removals.ts";
import { stageLines, waitingStage } from "./stage.ts";
import { withheldLines } from "./withheld.ts";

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
  const removals = heldRemovals(bindings);
  const stage = placement && (await waitingStage(client, placement, bindings));
  const removes = removals.length > 0;
  const withheld = placement?.status?.withheld;
  const move = placement?.status?.heldMove;
  const mustAsk = removes || Boolean(withheld ?? move);
  if (!placement || (!mustAsk && !stage)) {
    throw new UserError(
      `nothing in ${describePlacement(key)} waits for approval; see \`fleetward status ${name}\``,
    );
  }
  const heading = `${describePlacement(key)} holds this removal. Objects annotated ${ANNOTATION.keep} are only released.`;
  await printResult(flags, { placement: key, removals, stage, withheld, move }, [
    ...(stage ? stageLines(key, stage) : []),
    ...(move ? moveLines(key, move) : []),
    ...(removes ? [heading, ...removalLines(removals)] : []),
    ...(withheld
      ? [
          `${describePlacement(key)} withholds what an Override once kept back. Approving will:`,
          ...withheldLines(withheld),
        ]
      : []),
  ]);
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
