import { setTimeout as sleep } from "node:timers/promises";
import { heldToken } from "@fleetward/shared/api/approvals";
import { ANNOTATION } from "@fleetward/shared/api/names";
import { placementKind } from "@fleetward/shared/api/placement";
import { placementKeyOf, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { unless } from "@fleetward/shared/kube/api-error";
import { nameKey } from "@fleetward/shared/kube/resource";
import { insist, PATIENCE_MS } from "./changes.ts";
import { checkState } from "./check-state.ts";
import type { History } from "./history.ts";
import type { Rig } from "./rig.ts";
import { survey, type Survey } from "./survey.ts";
import { holders, picks, SLOTS, type World } from "./world.ts";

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

async function approve({ hub }: Rig, world: World, { placements, bindings }: Survey): Promise<void> {
  for (const { metadata } of placements) {
    const key = nameKey(metadata);
    const tokens = bindings
      .filter((binding) => placementKeyOf(binding) === key && isMeant(world, binding))
      .flatMap((binding) => heldToken(binding) ?? [])
      .join();
    if (!tokens || tokens === metadata.annotations?.[ANNOTATION.approvedRemovals]) continue;
    const patch = { metadata: { annotations: { [ANNOTATION.approvedRemovals]: tokens } } };
    await unless([404], hub.admin.patch(placementKind(key), metadata, patch));
  }
}

export function audit({ sites }: Rig, history: History, seen: Survey): string[] {
  return history.check(
    seen,
    Object.fromEntries(sites.map(({ name, cluster }) => [name, cluster.agentWrites()])),
  );
}

/** Waits until the fleet is as the world says, approving held removals. Gives what is wrong if it never is. */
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
    await insist(() => approve(rig, world, seen));
  }
}
