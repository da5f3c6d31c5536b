import { setTimeout as sleep } from "node:timers/promises";
import {
  APPROVAL_ANNOTATION,
  approvalBy,
  heldToken,
  type ApprovalKind,
} from "@fleetward/shared/api/approvals";
import { placementKind, type Placement } from "@fleetward/shared/api/placement";
import { placementKeyOf, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { unless } from "@fleetward/shared/kube/api-error";
import { ownUsername } from "@fleetward/shared/kube/cluster-facts";
import { nameKey } from "@fleetward/shared/kube/resource";
import { insist, PATIENCE_MS } from "./changes.ts";
import { checkState } from "./check-state.ts";
import type { History } from "./history.ts";
import type { Rig } from "./rig.ts";
import { survey, type Survey } from "./survey.ts";
import { holders, omits, picks, SLOTS, type World } from "./world.ts";

/** The fleet must stay right for longer than the hub takes to act on an object that stops matching. */
const STEADY_MS = 2500;
const POLL_MS = 800;

/** Whether a careful user would approve: nothing that is listed is still asked for by that placement. */
function isMeant(world: World, binding: ResourceBinding): boolean {
  const [key, { member, held }] = [placementKeyOf(binding), binding.spec];
  if (held) return !picks(world, key, member);
  const listed = binding.status?.heldRemoval?.objects ?? [];
  return !SLOTS.some(
    (slot) =>
      listed.some((item) => item.endsWith(`/${slot.id}`)) && holders(world, member, slot).includes(key),
  );
}

/** The token of what a placement withholds, if none of that is still meant to be omitted. */
function meantToSend(world: World, { metadata, status }: Placement): string | undefined {
  const stillOmitted = status?.withheld?.objects.some(({ object, members }) =>
    SLOTS.some(
      (slot) =>
        object.endsWith(`/${slot.id}`) &&
        members.some((member) => omits(world, nameKey(metadata), member, slot)),
    ),
  );
  return stillOmitted ? undefined : status?.withheld?.token;
}

async function approve(
  { hub }: Rig,
  world: World,
  { placements, bindings }: Survey,
  history?: History,
): Promise<void> {
  for (const placement of placements) {
    const { metadata } = placement;
    const key = nameKey(metadata);
    const annotate = async (kind: ApprovalKind, value: string | undefined): Promise<void> => {
      if (!value || value === metadata.annotations?.[APPROVAL_ANNOTATION[kind]]) return;
      const annotations = approvalBy(await ownUsername(hub.admin), kind, value);
      await unless([404], hub.admin.patch(placementKind(key), metadata, { metadata: { annotations } }));
    };
    const withheld = meantToSend(world, placement);
    if (withheld) history?.approvesSending(key);
    await annotate("Withheld", withheld);
    const tokens = bindings
      .filter((binding) => placementKeyOf(binding) === key && isMeant(world, binding))
      .flatMap((binding) => heldToken(binding) ?? [])
      .join();
    await annotate("Removal", tokens);
    // The plan unpicks canaries and has them leave, and means its revisions to go on.
    await annotate("Stage", placement.status?.rollout?.skip);
  }
}

export function audit({ sites }: Rig, history: History, seen: Survey): string[] {
  return history.check(
    seen,
    Object.fromEntries(sites.map(({ name, cluster }) => [name, cluster.agentWrites()])),
  );
}

/** Waits until the fleet is as the world says, approving what is held or withheld. Gives what is wrong if it never is. */
export async function settle(
  rig: Rig,
  world: World,
  history?: History,
): Promise<{ seen: Survey; wrong: string[] }> {
  const deadline = Date.now() + PATIENCE_MS;
  for (let rightSince = Infinity; ; await sleep(POLL_MS)) {
    const seen = await insist(() => survey(rig));
    const dead = rig.sites.flatMap(({ pod }) => pod.crash ?? []);
    const wrong = [
      ...dead,
      ...checkState(world, seen, (member, slot) => history?.mayStay(member, slot) ?? false),
    ];
    rightSince = wrong.length > 0 ? Infinity : Math.min(rightSince, Date.now());
    const givesUp = dead.length > 0 || (wrong.length > 0 && Date.now() > deadline);
    if (givesUp || Date.now() - rightSince >= STEADY_MS)
      return { seen, wrong: [...(history ? audit(rig, history, seen) : []), ...wrong] };
    await insist(() => approve(rig, world, seen, history));
  }
}
