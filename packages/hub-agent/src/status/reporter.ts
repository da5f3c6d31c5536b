import { findCondition, type Problem } from "@fleetward/shared/api/conditions";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import type { BindingStatus, ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { writeStatus, type StatusPart } from "@fleetward/shared/api/status-writer";
import { isReservedNamespace } from "@fleetward/shared/api/tenancy";
import { reachabilityChanged, specChanged, type HubContext } from "../context.ts";
import type { Deliveries } from "../delivery/deliveries.ts";
import { deliveryId, type Delivery } from "../delivery/delivery.ts";
import { rereadRecord } from "../delivery/review.ts";
import { withheldOf } from "../delivery/withheld.ts";
import type { OverrideIndex } from "../rendering/override-index.ts";
import type { OverrideRecords } from "../rendering/override-records.ts";
import type { Revisions } from "../rollout/revisions.ts";
import type { Rollouts } from "../rollout/rollouts.ts";
import { refusingMembers } from "../scheduling/eligibility.ts";
import type { Scheduler } from "../scheduling/scheduler.ts";
import { memberInputs, overrideInputs } from "../selection/inputs.ts";
import type { Selections } from "../selection/selections.ts";
import { memberPart, rendererPart, unheardPart } from "./binding-status.ts";
import { describeRendering } from "./rendering-status.ts";
import { GAP_MS, PacedQueue } from "./paced-queue.ts";
import { isTransient, placementPart, type BindingView } from "./placement-status.ts";

/** Long enough for a member to report a small change, so that its status goes from one good state to the next. */
const DELAY_MS = { binding: 300, placement: 50, placementAfterSource: 600 };

export interface ReporterParts {
  selections: Selections;
  scheduler: Scheduler;
  deliveries: Deliveries;
  overrides: OverrideIndex;
  overrideRecords: OverrideRecords;
  revisions: Revisions;
  rollouts: Rollouts;
}

/** Writes the status of bindings and placements, behind the delivery and coalesced. */
export class Reporter {
  readonly #hub: HubContext;
  readonly #parts: ReporterParts;
  readonly #bindings: PacedQueue;
  readonly #placements: PacedQueue;
  /** Placements whose bindings are already due, so that a burst of changes does not visit each binding each time. */
  readonly #changed = new Set<string>();

  constructor(hub: HubContext, parts: ReporterParts) {
    this.#hub = hub;
    this.#parts = parts;
    this.#bindings = new PacedQueue(hub, "binding_status", (id) => this.#writeBinding(id));
    this.#placements = new PacedQueue(
      hub,
      "placement_status",
      (key) => this.#writePlacement(key),
      () => hub.gatherMs(GAP_MS),
    );
    parts.selections.onChange((key) => this.#sourcesChanged(key));
    parts.revisions.onChange((key) => this.#rollUp(key, DELAY_MS.placementAfterSource));
    parts.overrides.onChange((key) => this.#sourcesChanged(key));
    parts.overrideRecords.onChange((key) => this.#rollUp(key, DELAY_MS.placementAfterSource));
    parts.rollouts.onChange((key) => this.#rollUp(key, DELAY_MS.placement));
    parts.scheduler.onChange((key) => this.#rollUp(key, DELAY_MS.placementAfterSource));
    parts.deliveries.onChange(({ id }) => this.#bindings.addAfter(id, DELAY_MS.binding));
    hub.onBinding((placement, member) => {
      this.#bindings.addAfter(deliveryId(placement, member), DELAY_MS.binding);
      this.#rollUp(placement, DELAY_MS.placement);
    });
    hub.onPlacement(({ key }) => this.#rollUp(key, DELAY_MS.placementAfterSource));
    // A busy member reports its free resources every few seconds, and no placement's status shows them.
    hub.members.onChange((change) => {
      if (specChanged(change) || reachabilityChanged(change))
        for (const placement of hub.placementsOn(change.key)) this.#rollUp(placement, DELAY_MS.placement);
    });
  }

  #rollUp(placement: string, delayMs: number): void {
    this.#placements.addAfter(placement, this.#hub.gatherMs(delayMs));
  }

  #sourcesChanged(key: string): void {
    if (this.#changed.has(key)) return;
    this.#changed.add(key);
    setTimeout(() => {
      this.#changed.delete(key);
      for (const { spec } of this.#hub.bindingsOf(key))
        this.#bindings.addAfter(deliveryId(key, spec.member), 0);
      this.#rollUp(key, DELAY_MS.placementAfterSource - DELAY_MS.binding);
    }, DELAY_MS.binding).unref();
  }

  #bindingParts(delivery: Delivery, binding: ResourceBinding): StatusPart<BindingStatus>[] {
    const { report, target, member, isOpen } = delivery;
    const { spec, status } = binding;
    if (spec.withdraw) return report && delivery.withdrawing ? [memberPart(report, undefined, status)] : [];
    if (!target) return [];
    const renderer = rendererPart(describeRendering(delivery, target, binding));
    // A member that stays on its last good version goes on reporting on that.
    if (report) return [memberPart(report, target.blocked ? report.digest : target.digest, status), renderer];
    return status?.desiredDigest === target.digest
      ? [renderer]
      : [unheardPart(status, member, isOpen), renderer];
  }

  async #writeBinding(id: string): Promise<boolean> {
    const { client, bindings, members } = this.#hub;
    const [placement = "", member = ""] = id.split(" ");
    const [delivery, binding] = [
      this.#parts.deliveries.get(placement, member),
      this.#hub.binding(placement, member),
    ];
    if (!delivery || !binding || !members.get(member)) return false;
    if (delivery.holdings.inDoubt || bindings.failure) await rereadRecord(this.#hub, delivery, binding);
    let wrote = false;
    for (const part of this.#bindingParts(delivery, binding))
      wrote = (await writeStatus(client, bindings, binding, part)) || wrote;
    this.#rollUp(placement, DELAY_MS.placement);
    return wrote;
  }

  #schedulingProblems(key: string, { metadata: { namespace } }: Placement): Problem[] {
    if (namespace !== undefined && isReservedNamespace(namespace, this.#hub.namespace)) {
      return [
        {
          reason: REASON.notAllowed,
          message: `a Placement cannot be in the namespace ${namespace}; use a ClusterPlacement`,
        },
      ];
    }
    const failure = this.#parts.scheduler.failures.get(key);
    return failure
      ? [{ reason: REASON.bindingFailed, message: `the hub cannot write a ResourceBinding: ${failure}` }]
      : [];
  }

  #viewOf(key: string, binding: ResourceBinding): BindingView {
    const delivery = this.#parts.deliveries.get(key, binding.spec.member);
    return {
      binding,
      desired: delivery?.target?.digest,
      reachable:
        findCondition(this.#hub.members.get(binding.spec.member), CONDITION.ready)?.status !== "False",
      removing: delivery?.isOpen === true && !delivery.isReviewed,
    };
  }

  async #writePlacement(key: string): Promise<boolean> {
    const hub = this.#hub;
    const [placement, selection] = [hub.placement(key), this.#parts.selections.current(key)];
    if (!placement || !selection) return false;
    const rollout = this.#parts.rollouts.report(key, placement);
    if (!rollout) return false;
    const schedulingProblems = this.#schedulingProblems(key, placement);
    const barred = schedulingProblems.some(({ reason }) => reason === REASON.notAllowed);
    const outlook = barred
      ? { picked: [], problems: [], heldMove: undefined }
      : this.#parts.scheduler.outlook(placement);
    const part = placementPart({
      generation: placement.metadata.generation,
      objects: selection.manifests.size,
      inputs: {
        ...selection.inputs.toRecord(),
        ...memberInputs(placement, hub.members.values()),
        ...overrideInputs(this.#parts.overrides.of(key)),
      },
      picked: outlook.picked,
      bindings: hub.bindingsOf(key).map((binding) => this.#viewOf(key, binding)),
      schedulingProblems: [
        ...schedulingProblems,
        ...refusingMembers(placement, hub.members.values()),
        ...outlook.problems,
      ],
      sourceProblems: [
        ...this.#parts.overrideRecords.problems(key),
        ...selection.problems(),
        ...this.#parts.revisions.problems(key),
      ],
      withheld: withheldOf(hub, this.#parts, key),
      heldMove: outlook.heldMove,
      rollout,
    });
    const wrote = await writeStatus(hub.client, hub.placementCache(key), placement, part);
    const ready = part.findings.find(({ type }) => type === CONDITION.ready);
    if (
      ready &&
      !ready.holds &&
      !isTransient(ready.reason) &&
      ready.reason !== findCondition(placement, CONDITION.ready)?.reason
    ) {
      hub.events.record(placement, "Warning", ready.reason, ready.message);
    }
    return wrote;
  }
}
