import type { Plan } from "@fleetward/engine/preview/plan";
import { autoscalersIn } from "@fleetward/engine/render/bounds";
import { claimsIn } from "@fleetward/engine/schedule/data-move";
import { pickInput } from "@fleetward/engine/schedule/input";
import { pickMembers, type Decision } from "@fleetward/engine/schedule/pick";
import { unjoinedFor } from "@fleetward/engine/schedule/unjoined";
import type { Problem } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import { describePlacement, type MemberProblem, type Placement } from "@fleetward/shared/api/placement";
import { isDivided } from "@fleetward/shared/api/replicas";
import type { BindingSpec, ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { isReservedNamespace } from "@fleetward/shared/api/tenancy";
import { UserError } from "@fleetward/shared/errors";
import { nameKey } from "@fleetward/shared/kube/resource";
import { systemClock } from "@fleetward/shared/runtime/clock";
import type { Kube } from "@fleetward/shared/runtime/ports";
import type { GlobalFlags } from "../cluster/flags.ts";
import { resolveOnHub } from "../cluster/placements.ts";
import { warnOfUnread } from "../preview/notes.ts";
import { readPlan, selectionOf, takeSnapshot, type Snapshot } from "../preview/snapshot.ts";
import { readOne } from "../status/read.ts";

const FROM_STATUS: string[] = [
  REASON.overrideMissing,
  REASON.overridesUnavailable,
  REASON.omissionLapsed,
  REASON.moveHeld,
];

interface Subject {
  hub: Snapshot;
  placement: Placement;
  bindings: ResourceBinding[];
}

export interface WorkloadShares {
  object: string;
  total: number;
  /** `replicas` is worked out here, and `assigned` is what the member's binding says. */
  shares: { member: string; replicas: number | undefined; assigned: number | undefined; why: string }[];
}

export interface Explanation {
  placement: string;
  mode: string;
  members: (Decision & { binding: "bound" | "replaced" | "held" | "withdrawing" | undefined })[];
  workloads: WorkloadShares[];
  problems: Problem[];
  /** Left out if there is nothing to say. */
  moves?: MemberProblem[] | undefined;
}

/** Reads all that the hub's choices for one placement depend on. */
export async function readSubject(kube: Kube, name: string, flags: GlobalFlags): Promise<Subject> {
  const key = await resolveOnHub(kube, name, flags);
  const [hub, stored] = await Promise.all([takeSnapshot(kube), readOne(kube, key)]);
  const [placement] = stored.placements;
  if (!placement || placement.metadata.deletionTimestamp)
    throw new UserError(`${describePlacement(key)} is being deleted, so it picks no member`);
  const { namespace } = placement.metadata;
  if (namespace && isReservedNamespace(namespace, hub.hubNamespace))
    throw new UserError(
      `a Placement in ${namespace} picks no member; use a ClusterPlacement, or another namespace`,
    );
  if (stored.partial)
    throw new UserError("you may not list ResourceBindings, which record the picks; ask for that right");
  return { hub, placement, bindings: stored.bindings };
}

/** The claims among those of a placement's objects that the caller may read. */
export async function claimsOfPlacement(hub: Snapshot, placement: Placement): Promise<string[]> {
  const { selection } = await selectionOf(hub, placement);
  return claimsIn(selection.intended).sort();
}

function stateOf(spec: BindingSpec | undefined): Explanation["members"][number]["binding"] {
  if (!spec) return undefined;
  if (spec.withdraw) return "withdrawing";
  if (spec.held) return "held";
  return (spec.replacedFor ?? "None") === "None" ? "bound" : "replaced";
}

/** Gives the note on a share that says what bounds its autoscaler is rendered with. */
function boundsNotes(plan: Plan | undefined): (member: string, workload: string) => string {
  const renderings = new Set(plan?.renderings.values());
  const found = new Map(renderings.values().map((one) => [one, autoscalersIn(one.manifests)]));
  return (member, workload) => {
    const rendering = plan?.renderings.get(member);
    const bounds = rendering && found.get(rendering)?.get(workload)?.bounds;
    const share = rendering?.renderInputs.shares?.find(({ object }) => object === workload);
    return bounds && share?.position?.part ? `; autoscaled from ${bounds.min} to ${bounds.max}` : "";
  };
}

/** Runs the hub agent's own picking and dividing on what was read, and warns of what could not be. */
export async function explanationOf({ hub, placement, bindings }: Subject): Promise<Explanation> {
  const unjoined = unjoinedFor(placement, hub.declared);
  const { decisions, problems, moves } = pickMembers(
    pickInput(placement, hub.members, bindings, systemClock.now(), { unjoined }),
  );
  for (const member of unjoined)
    decisions.push({ member, picked: false, why: "is declared, and has not joined" });
  const plan = isDivided(placement.spec) ? await readPlan(hub, placement) : undefined;
  const mode = placement.spec.replicas?.mode ?? "Duplicate";
  // The picks depend on nothing that may be unread, but the shares do.
  if (mode !== "Duplicate") warnOfUnread(hub);
  const division = plan?.staged ?? plan?.division;
  // These explain why a member is not sent its objects.
  const withheld = (placement.status?.problems ?? [])
    .filter(({ reason }) => FROM_STATUS.includes(reason))
    .map(({ member, ...problem }) =>
      member ? { ...problem, object: `${problem.object} on ${member}` } : problem,
    );
  const boundsNote = boundsNotes(plan);
  const specs = new Map(bindings.map(({ spec }) => [spec.member, spec]));
  return {
    placement: nameKey(placement.metadata),
    mode,
    members: decisions.map((decision) => ({ ...decision, binding: stateOf(specs.get(decision.member)) })),
    workloads: (division?.accounts ?? []).map(({ object, total, portions }, workload) => ({
      object,
      total,
      shares: portions.map(({ member, replicas, why }, index) => {
        const assigned = specs
          .get(member)
          ?.shares?.find((share) => share.object === object && !share.omitted)?.replicas;
        const latest = plan?.division?.accounts[workload]?.portions[index]?.replicas;
        const later =
          latest === replicas ? "" : `; ${latest ?? "no share"} once the hub's latest changes are rolled out`;
        return { member, replicas, assigned, why: why + later + boundsNote(member, object) };
      }),
    })),
    problems: [...problems, ...(division?.problems ?? []), ...withheld],
    moves: moves.length > 0 ? moves : undefined,
  };
}
