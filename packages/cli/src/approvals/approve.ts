import { ANNOTATION, MANAGER } from "@fleetward/shared/api/names";
import { describePlacement, placementKind } from "@fleetward/shared/api/placement";
import { UserError } from "@fleetward/shared/errors";
import type { KubeClient } from "@fleetward/shared/kube/client";
import type { GlobalFlags } from "../cluster/connect.ts";
import { namespaceOf, resolvePlacement } from "../cluster/placements.ts";
import { readOne } from "../status/read.ts";
import { canAsk, confirm } from "../terminal/confirm.ts";
import { printResult, progress, type OutputFlags } from "../terminal/output.ts";
import { heldRemovals, removalLines } from "./removals.ts";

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
  if (!placement || removals.length === 0) {
    throw new UserError(
      `nothing in ${describePlacement(key)} waits for approval; see \`fleetward status ${name}\``,
    );
  }
  await printResult(flags, { placement: key, removals }, [
    `${describePlacement(key)} holds this removal. Objects annotated ${ANNOTATION.keep} are only released.`,
    ...removalLines(removals),
  ]);
  if (flags.dryRun) return;
  if (!flags.yes && !(canAsk() && (await confirm("Go ahead?")))) {
    throw new UserError(
      canAsk()
        ? "the removal was not approved; nothing has changed"
        : "there is no terminal to ask on; pass --yes to approve",
    );
  }
  const annotations = { [ANNOTATION.approvedRemovals]: removals.map(({ token }) => token).join() };
  const patch = { metadata: { uid: placement.metadata.uid, annotations } };
  await client.patch(placementKind(key), placement.metadata, patch, { manager: MANAGER.cli });
  progress("Approved. If what is held has changed meanwhile, it stays held.");
}
