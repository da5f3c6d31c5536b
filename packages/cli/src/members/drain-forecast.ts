import { goingFirst } from "@fleetward/engine/schedule/drain-order";
import { pickInput } from "@fleetward/engine/schedule/input";
import { pickMembers } from "@fleetward/engine/schedule/pick";
import { standstillOf } from "@fleetward/engine/standstill/standstill";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { describePlacement } from "@fleetward/shared/api/placement";
import { isDivided } from "@fleetward/shared/api/replicas";
import { systemClock } from "@fleetward/shared/runtime/clock";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { claimList } from "../approvals/lines.ts";
import { warnOfUnread } from "../preview/notes.ts";
import { takeSnapshot, type Snapshot } from "../preview/snapshot.ts";
import { claimsOfPlacement } from "../scheduling/explanation.ts";
import { printResult, progress, type OutputFlags } from "../terminal/output.ts";
import { fieldTable } from "../terminal/text.ts";
import { neededBy, NOWHERE_TO_GO, occupantsOf, type BoundOccupant, type Fleet } from "./drain-state.ts";
import { DRAINING } from "./edit.ts";

const ORDER = ["move", "go", "stay"] as const;

type Outlook = { fate: (typeof ORDER)[number]; why: string };

/** What a drain would do with one placement. `-o` prints it as it is. */
interface Prediction extends Outlook {
  placement: string;
  /** The claims for which it would wait for approval. */
  claims?: string[];
  /** Why it would be held still on the member for now. */
  waits?: string;
}

/** Leaves aside whether the placements that stay need this one. */
function predictAlone(occupant: BoundOccupant, members: MemberCluster[], now: number): Outlook {
  const { placement, binding, bindings } = occupant;
  if (binding.spec.withdraw) return { fate: "go", why: "it is ordered away already" };
  if (!placement) return { fate: "stay", why: "its placement is missing from the hub" };
  if (binding.spec.held) return { fate: "stay", why: "its removal is held; see `fleetward approve`" };
  const input = pickInput(placement, members, bindings, now, { held: { from: [], to: [] } });
  const { picked } = pickMembers(input);
  if (picked.includes(binding.spec.member))
    return { fate: "stay", why: occupant.tolerates ? "it tolerates the drain" : NOWHERE_TO_GO };
  if (isDivided(placement.spec)) return { fate: "move", why: `its replicas go to ${picked.join(", ")}` };
  const takers = input.candidates.filter(
    ({ name, bound }) => picked.includes(name) && (!bound || bound.standIn),
  );
  if (takers.length > 0) return { fate: "move", why: `to ${takers.map(({ name }) => name).join(", ")}` };
  return {
    fate: "go",
    why: occupant.everywhere ? "it runs on every member, so it goes last" : "it is not picked",
  };
}

/** What a drain would do with each of a member's placements. */
async function predict(hub: Snapshot, member: MemberCluster, fleet: Fleet): Promise<Prediction[]> {
  const drained = { ...member, spec: { ...member.spec, taints: [...(member.spec.taints ?? []), DRAINING] } };
  const members = fleet.members.map((one) => (one === member ? drained : one));
  const [occupants, now] = [occupantsOf(drained, fleet), systemClock.now()];
  const alone = new Map(occupants.map((occupant) => [occupant, predictAlone(occupant, members, now)]));
  const predictions: Prediction[] = [];
  for (const [occupant, own] of alone) {
    const { key, placement, binding } = occupant;
    const leaves = own.fate !== "stay" && !binding.spec.withdraw;
    const user = leaves && goingFirst(occupant, occupants).find((other) => alone.get(other)?.fate === "stay");
    const mayBeHeld = leaves && !user && placement && binding.spec.replacedFor !== "Drain";
    const claims = mayBeHeld ? await claimsOfPlacement(hub, placement) : [];
    const waits = own.fate !== "stay" && standstillOf(placement, member, now, key)?.message;
    if (user) predictions.push({ placement: key, fate: "stay", why: neededBy(user) });
    else
      predictions.push({
        placement: key,
        ...own,
        ...(claims.length > 0 && { claims }),
        ...(waits && { waits }),
      });
  }
  return predictions.sort((a, b) => ORDER.indexOf(a.fate) - ORDER.indexOf(b.fate));
}

export async function forecastDrain(
  kube: Kube,
  member: MemberCluster,
  fleet: Fleet,
  flags: OutputFlags,
): Promise<void> {
  const { name } = member.metadata;
  const hub = await takeSnapshot(kube);
  const placements = await predict(hub, member, fleet);
  warnOfUnread(hub);
  for (const { placement, waits } of placements)
    if (waits) progress(`note: ${describePlacement(placement)} would not leave yet, since ${waits}`);
  const rows = placements.map(({ placement, fate, why, claims }) => ({
    placement: describePlacement(placement),
    would: fate,
    why: claims ? `${why}, after \`fleetward approve\`, since it has ${claimList({ claims })}` : why,
  }));
  const lines =
    rows.length > 0 ? fieldTable(rows, ["placement", "would", "why"]) : [`${name} has no placements.`];
  await printResult(flags, { member: name, placements }, lines);
}
