import {
  rendersAlike,
  valuesOf,
  withValues,
  type MemberValues,
} from "@fleetward/engine/render/member-values";
import { renderInputsFor } from "@fleetward/engine/render/rendering";
import { Quota } from "@fleetward/engine/render/growth";
import { digestsUnder, type Digests } from "@fleetward/engine/render/shared-targets";
import { observeValues } from "@fleetward/engine/rollout/live-values";
import { observeMembers, type AwaitedReports } from "@fleetward/engine/rollout/participants";
import { planRollout, type Plan } from "@fleetward/engine/rollout/plan";
import type { Saved } from "@fleetward/engine/rollout/retarget";
import type { Revision } from "@fleetward/engine/rollout/revision";
import {
  changesBasis,
  dividesWorkload,
  sharesLag,
  type BasisMemo,
} from "@fleetward/engine/rollout/share-bases";
import { contentOf } from "@fleetward/engine/rollout/value-log";
import { approverOf } from "@fleetward/shared/api/approvals";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { ANNOTATION } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import { policyOf } from "@fleetward/shared/api/policy";
import { isDivided } from "@fleetward/shared/api/replicas";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { RolloutSpec } from "@fleetward/shared/api/rollout";
import { digestJson } from "@fleetward/shared/data/digest";
import { withFleetRules } from "@fleetward/shared/kinds/fleet-rules";
import { nameKey } from "@fleetward/shared/kube/resource";
import type { Clock } from "@fleetward/shared/runtime/clock";
import { healthOf, type Settings } from "../../tables/reads.ts";
import { pinnedState } from "../../tables/share-bases.ts";
import { Comparisons } from "./comparisons.ts";
import type { RolloutTables } from "./inputs.ts";

type PlannerInputs = RolloutTables & Settings & { clock: Clock };

interface Step {
  plan: Plan | undefined;
  /** The members whose values the plan logs. */
  members: string[];
  /** When the wait for a member's report next runs out. */
  wakeAt: number | undefined;
}

/** Reads the tables for one placement's next step, and remembers what one step passes to the next. */
export class Planner {
  comparisons = new Comparisons();
  /** Whether `comparisons` are being worked out. */
  isComparing = false;
  /** No timeout counts the time before this. Undefined while the rollout stands still for a limit. */
  attendedSince: number | undefined;
  /** The members as of the last step that was stored, so that a write that fails does not lose a departure. */
  known: string[] = [];
  /** The revisions that the last collection kept. */
  kept: string | undefined;
  readonly #hub: PlannerInputs;
  readonly #key: string;
  #awaited: AwaitedReports = new Map();
  #memo: BasisMemo = new WeakMap();

  constructor(hub: PlannerInputs, key: string) {
    this.#hub = hub;
    this.#key = key;
    this.attendedSince = hub.rollouts.termStart;
  }

  /** For when the hub's CRDs change which kinds have replicas. */
  forgetRenderings(): void {
    this.comparisons = new Comparisons();
    this.#memo = new WeakMap();
  }

  plan(placement: Placement, spec: RolloutSpec, bindings: ResourceBinding[], source?: Saved): Step {
    const { clock, members, rollouts, deliveries } = this.#hub;
    const [now, requests] = [clock.now(), placement.metadata.annotations ?? {}];
    const state = pinnedState(this.#hub, placement, this.#memo);
    this.comparisons.beginPlan();
    const observation = observeMembers({
      placement,
      bindings,
      fleet: members,
      healthOf: (binding) => healthOf(this.#hub, binding),
      isAsked: (member) => deliveries.get(nameKey(placement.metadata), member)?.link !== undefined,
      sharesLag: (member) => sharesLag(state, member),
      awaited: this.#awaited,
      termStart: rollouts.termStart,
      now,
    });
    this.#awaited = observation.awaited;
    const live = observeValues(state, observation, {
      content: source && state.revision(source.id),
      known: this.known,
      rendersAlike: (content, member, values) => this.#rendersAlike(content, member, values),
    });
    const plan = planRollout({
      spec,
      record: state.record,
      source,
      live,
      members: observation.members,
      fleet: [...members.cache.values()].map(({ metadata }) => metadata),
      runs: (member, id, values) => this.#runs(placement, member, state.revision(contentOf(id)), values),
      changesBasis: (member, record) => changesBasis(state, member, record),
      divides: (id, object) => dividesWorkload(state, id, object),
      paused: requests[ANNOTATION.paused] === "true",
      approved: requests[ANNOTATION.approvedStage],
      approver: approverOf(placement, "Stage"),
      undo: requests[ANNOTATION.undo] || undefined,
      now,
      termStart: (this.attendedSince ??= now),
    });
    return { plan, members: live.members.map(({ name }) => name), wakeAt: observation.wakeAt };
  }

  #rendersAlike(content: Revision, member: MemberCluster, values: MemberValues): boolean {
    const present = valuesOf(member, Object.keys(values));
    const question = JSON.stringify([content.id, member.metadata.name, values, present]);
    const { clock, scalableKinds } = this.#hub;
    const work = (): Promise<boolean> =>
      clock.slicer.run(rendersAlike(content, member, withValues(member, values), scalableKinds));
    // The plan stops asking at the first member that differs, so "alike" gathers all its questions in one pass.
    return this.comparisons.ask(question, work, true) ?? false;
  }

  /** Whether a revision would change nothing on a member. */
  #runs({ spec }: Placement, name: string, revision: Revision | undefined, values: MemberValues): boolean {
    const { members, bindings, overrides, omissions, targets, scalableKinds } = this.#hub;
    const { clock, ownCluster, healthRules, salt } = this.#hub;
    const [key, member, binding] = [this.#key, members.get(name), bindings.get(this.#key, name)];
    if (!member || !binding || !revision) return false;
    const isPinned = binding.spec.revision !== undefined;
    const present = isPinned ? targets.for(binding)?.digest : binding.status?.appliedDigest;
    if (present === undefined) return false;
    const renderInputs = renderInputsFor(overrides.of(key), member, ownCluster, {
      shares: revision.divided || isDivided(spec) ? (binding.spec.shares ?? []) : undefined,
      omissions: omissions.of(key),
      pinned: revision.overrides,
      source: revision.manifests,
      values,
    });
    const policy = withFleetRules(policyOf(spec), healthRules);
    const question = digestJson([revision.id, renderInputs, policy]);
    const work = (): Promise<Digests | undefined> =>
      digestsUnder(
        { source: revision.manifests, policy, salt },
        renderInputs,
        new Quota(clock, scalableKinds, this.#hub.charts),
      );
    const next = this.comparisons.ask(question, work);
    // An omission is lifted outside the stages, and the member is then sent the object as its pin has it.
    return (
      present === next?.digest && (!isPinned || targets.for(binding)?.barredDigest === next.barredDigest)
    );
  }
}
