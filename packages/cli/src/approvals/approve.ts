import { approvedRemovals } from "@fleetward/shared/api/approvals";
import { MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import { ANNOTATION, LABEL } from "@fleetward/shared/api/names";
import { describePlacement } from "@fleetward/shared/api/placement";
import { placementKeyOf, RESOURCE_BINDINGS } from "@fleetward/shared/api/resource-binding";
import { DNS_LABEL } from "@fleetward/shared/api/schema";
import { sortedBy } from "@fleetward/shared/data/order";
import { counted } from "@fleetward/shared/data/plural";
import { UserError } from "@fleetward/shared/errors";
import { unless } from "@fleetward/shared/kube/api-error";
import { ownUsername } from "@fleetward/shared/kube/cluster-facts";
import type { Kube } from "@fleetward/shared/runtime/ports";
import type { ResultFlags } from "../cluster/flags.ts";
import { getPlacement, resolvePlacement } from "../cluster/placements.ts";
import { readOne } from "../status/read.ts";
import { canAsk, confirm } from "../terminal/confirm.ts";
import { printResult, progress } from "../terminal/output.ts";
import { indented } from "../terminal/text.ts";
import { giveApproval } from "../cluster/give-approval.ts";
import { removalLines, waitingLists } from "./lines.ts";
import { heldRemovals, waitingIn } from "./waiting.ts";

export interface ApproveFlags extends ResultFlags {
  yes?: boolean;
  dryRun?: boolean;
}

const APPROVED = "Approved. If what is held has changed meanwhile, it stays held.";

/** Throws unless the user agrees. Without a terminal, it takes `--yes` only if `mustAsk`. */
async function getConsent({ yes }: ApproveFlags, mustAsk: boolean): Promise<void> {
  if (yes) return;
  if (canAsk()) {
    if (!(await confirm("Go ahead?"))) throw new UserError("it was not approved; nothing has changed");
  } else if (mustAsk) throw new UserError("there is no terminal to ask on; pass --yes to approve");
}

/** Shows what waits for approval, and approves exactly that. */
export async function approve(kube: Kube, name: string, flags: ApproveFlags): Promise<void> {
  const key = await resolvePlacement(kube, name, flags);
  const { placements, bindings, partial } = await readOne(kube, key);
  const [placement] = placements;
  if (partial)
    throw new UserError("you may not list ResourceBindings, which say what is held; ask for that right");
  const members = placement?.status?.rollout?.approval
    ? await unless([403], kube.list(MEMBER_CLUSTERS))
    : undefined;
  const waiting = placement && waitingIn(placement, bindings, members);
  if (!waiting) {
    throw new UserError(
      `nothing in ${describePlacement(key)} waits for approval; see \`fleetward status ${name}\``,
    );
  }
  const { removals, stage, withheld, move } = waiting;
  const mustAsk = removals.length > 0 || Boolean(withheld ?? move);
  await printResult(flags, waiting, waitingLists(waiting).flat());
  if (flags.dryRun) return;
  await getConsent(flags, mustAsk);
  await giveApproval(kube, placement, await ownUsername(kube), {
    Removal: removals.map(({ token }) => token).join(),
    Withheld: withheld?.token,
    Move: move?.token,
    Stage: stage?.token,
  });
  if (stage) progress(`Approved stage ${stage.name}, for revision ${stage.revision} only.`);
  if (mustAsk) progress(APPROVED);
}

/** Shows the placements that are held on one member, and approves taking exactly those off it. */
export async function approveMember(kube: Kube, member: string, flags: ApproveFlags): Promise<void> {
  if (!DNS_LABEL.test(member))
    throw new UserError(`"${member}" is no member's name; see \`fleetward member list\``);
  const { namespace } = flags;
  const labelSelector = `${LABEL.member}=${member}`;
  const bindings = await unless([403], kube.list(RESOURCE_BINDINGS, { namespace, labelSelector }));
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
    ...removals.flatMap((one) => [describePlacement(one.placement), ...indented(removalLines([one]))]),
  ]);
  if (flags.dryRun) return;
  await getConsent(flags, true);
  const user = await ownUsername(kube);
  for (const { placement: key, token } of removals) {
    const placement = await getPlacement(kube, key);
    if (!placement) continue;
    // An approval for another member may not have been acted on yet.
    const tokens = new Set([...approvedRemovals(placement), token]);
    await giveApproval(kube, placement, user, { Removal: [...tokens].join() });
  }
  progress(APPROVED);
}
