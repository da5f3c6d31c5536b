import { cycleProblem } from "@fleetward/engine/order/depends-on";
import { describeWithheld } from "@fleetward/engine/render/withheld";
import { notJoined, unjoinedFor } from "@fleetward/engine/schedule/unjoined";
import { refusingMembers } from "@fleetward/engine/select/member-eligibility";
import {
  CHART_DEPENDENCIES,
  memberInputs,
  overriddenInputs,
  overrideInputs,
  type MemberDigests,
} from "@fleetward/engine/select/inputs";
import { bindingProblemsOf, unscheduledMembers } from "@fleetward/engine/status/placement-rules";
import type { BindingView, PlacementView } from "@fleetward/engine/status/placement-status";
import { isReachable } from "@fleetward/engine/status/up-to-date";
import type { Placement } from "@fleetward/shared/api/placement";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { placementOverLimit } from "@fleetward/shared/api/selector-cost";
import { fleetRuleProblems } from "@fleetward/shared/kinds/fleet-rules";
import { nameKey } from "@fleetward/shared/kube/resource";
import type { Reads, Settings } from "../../tables/reads.ts";

type DeliveryReads = Reads<"deliveries" | "confirmations" | "reports">;
export type ViewReads = DeliveryReads &
  Reads<"selections" | "omissions" | "schedules" | "revisions" | "rollouts">;

function bindingView(tables: DeliveryReads, key: string, binding: ResourceBinding): BindingView {
  const { member } = binding.spec;
  const delivery = tables.deliveries.get(key, member);
  return {
    binding,
    desired: delivery?.isPreparing ? undefined : delivery?.target?.digest,
    reachable: isReachable(tables.members.get(member)),
    // A link's first report may be bad news. Until that is written, the binding shows the last link's good news.
    heard:
      delivery?.isHeard === true &&
      (tables.reports.isWritten(delivery) || tables.confirmations.has(key, member)),
    heardUntil: delivery?.heardUntil,
    removing: delivery?.isOpen === true && !delivery.isReviewed,
  };
}

/** Reads what a placement's status is made from. Undefined until its selection and its rollout are current. */
export function placementView(
  tables: ViewReads,
  { namespace, healthRules }: Settings,
  placement: Placement,
  memberDigests: MemberDigests,
): (PlacementView & { isPreparing: boolean }) | undefined {
  const { members, overrides, omissions, schedules, deliveries } = tables;
  const key = nameKey(placement.metadata);
  const selection = tables.selections.current(key);
  const rollout = selection && tables.rollouts.report(key, placement);
  if (!selection || !rollout) return undefined;
  const bindings = tables.bindings.of(key);
  const bound = bindings.flatMap(({ spec }) => (spec.withdraw ? [] : spec.member));
  const problems = bindingProblemsOf(placement, namespace, schedules.failure(key));
  const unjoined = unjoinedFor(placement, members.declared.values());
  const picks = unscheduledMembers(placement, problems, bound) ?? schedules.picks(placement, unjoined);
  const chartDependencies = selection.chartDependencies();
  const isPreparing = bound.some((member) => deliveries.get(key, member)?.isPreparing);
  const delivered = bindings.flatMap(({ spec }) => deliveries.get(key, spec.member) ?? []);
  const cycle = cycleProblem(key, (other) => tables.placements.get(other)?.spec.dependsOn);
  return {
    isPreparing,
    generation: placement.metadata.generation,
    objects: selection.manifests.size - selection.manifests.charts.size,
    inputs: {
      ...(placementOverLimit(placement) === undefined && selection.inputs.toRecord()),
      ...memberInputs(placement, members.values(), memberDigests),
      ...(chartDependencies.length > 0 && { [CHART_DEPENDENCIES]: chartDependencies.join() }),
      ...overrideInputs(overrides.of(key)),
      ...overriddenInputs(selection.overriddenKinds()),
    },
    picked: picks.picked,
    bindings: bindings.map((binding) => bindingView(tables, key, binding)),
    orphans: [...schedules.orphans.get(key)].filter((member) => members.get(member)),
    // Without a count, each of them will be picked. With none picked yet, it is among the problems.
    unjoined:
      unjoined.length > 0 && picks.picked.length > 0 && !placement.spec.clusters.count
        ? notJoined(unjoined)
        : undefined,
    schedulingProblems: [...problems, ...refusingMembers(placement, members.values()), ...picks.problems],
    sourceProblems: [
      ...(cycle ? [cycle] : []),
      ...omissions.problems(key),
      ...selection.problems(),
      ...fleetRuleProblems(placement.spec, healthRules),
      ...tables.revisions.problems(key),
    ],
    withheld: isPreparing
      ? placement.status?.withheld
      : describeWithheld(placement.metadata.uid, omissions.lost(key), delivered),
    heldMove: picks.heldMove,
    moves: picks.moves,
    rollout,
  };
}
