import type { Problem } from "@fleetward/shared/api/conditions";
import { ANNOTATION, REASON } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import { isDivided } from "@fleetward/shared/api/replicas";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { Index } from "@fleetward/shared/data/index";
import { nameKey } from "@fleetward/shared/kube/resource";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import type { HubContext } from "../context.ts";
import type { Targets } from "../rendering/targets.ts";
import { standingOf } from "../status/standing.ts";
import { dropBinding, markScheduled, writeBinding, WRITES_AT_ONCE } from "./binding-writes.ts";
import { Brake } from "./brake.ts";
import type { Fleet } from "./fleet.ts";
import { awaitedObjects, awaitedTakers, type Taker } from "./handover.ts";
import { pickInput } from "./input.ts";
import { isEvicted } from "./member-losses.ts";
import { pickMembers, type Picks } from "./pick.ts";
import { finishRebinding, noteRebinding, sentEarlier } from "./rebinding.ts";
import { sharesToWrite, type Shares } from "./replicas/shares.ts";
import { withdraw } from "./withdrawal.ts";

/** The fleet's pace: one placement starts to fail over in this time. */
const FAILOVER_GAP_MS = 1000;

export interface AssignerParts {
  targets: Targets;
  shares: Shares;
}

export interface Outcome {
  /** Why replicas could not be divided. */
  problems: Problem[];
  /** Whether the replicas have yet to be divided, because the objects are not known. */
  undivided: boolean;
  /** When to look again, even if nothing changes. */
  againAt: number;
}

/** One pass over one placement. */
interface Round {
  key: string;
  placement: Placement;
  picks: Picks;
  division: ReturnType<Shares["for"]>;
  undivided: boolean;
}

/** Makes a live placement's bindings agree with its picks. */
export class Assigner {
  /** By placement: the members that run it without a binding. */
  readonly orphans = new Index<string>();
  readonly #hub: HubContext;
  readonly #parts: AssignerParts;
  readonly #fleet: Fleet;
  readonly #brake: Brake;
  #nextFailover = 0;
  /** By placement: deleted bindings of picked members, until they have successors. Unless withdrawn, they hold their places. */
  readonly #deleted = new Map<string, Map<string, ResourceBinding>>();

  constructor(hub: HubContext, parts: AssignerParts, fleet: Fleet) {
    this.#hub = hub;
    this.#parts = parts;
    this.#fleet = fleet;
    this.#brake = new Brake(hub);
  }

  forget(key: string): void {
    this.#brake.forget(key);
    this.#deleted.delete(key);
  }

  pick(placement: Placement, mayFailOver: boolean): Picks {
    const [hub, key] = [this.#hub, nameKey(placement.metadata)];
    const standing = [...(this.#deleted.get(key)?.values() ?? [])].filter(({ spec }) => !spec.withdraw);
    const bindings = [...standing, ...hub.bindingsOf(key)];
    const leader = { countFrom: this.#fleet.countFrom, mayFailOver, orphans: this.orphans.get(key) };
    return pickMembers(pickInput(placement, hub.members.values(), bindings, Date.now(), leader));
  }

  async assign(placement: Placement, bindings: ResourceBinding[]): Promise<Outcome> {
    const [hub, key] = [this.#hub, nameKey(placement.metadata)];
    const mayFailOver = Date.now() >= this.#nextFailover;
    const picks = this.pick(placement, mayFailOver);
    if (picks.failoverDue && mayFailOver) this.#nextFailover = Date.now() + FAILOVER_GAP_MS;
    // Dividing in the middle of a restore would give away the shares of the members that are yet to come.
    const restoring = picks.awaited.length > 0 && isDivided(placement.spec);
    const division = restoring
      ? undefined
      : this.#parts.shares.for(placement, picks.picked, picks.rebalancing);
    const undivided = isDivided(placement.spec) && !division;
    const round: Round = { key, placement, picks, division, undivided };
    const picked = new Set(picks.picked);
    const unpicked = bindings.filter(({ spec }) => !picked.has(spec.member));
    const {
      ordered = [],
      replaced = [],
      surplus = [],
      unmatched = [],
    } = Object.groupBy(unpicked, ({ spec: { member, withdraw: isOrdered, replacedFor = "None" } }) => {
      if (isOrdered) return "ordered";
      // A taint may be a slip, so the brake judges it before the move begins.
      if (replacedFor === "None" && isEvicted(placement, hub.members.get(member))) return "unmatched";
      if (picks.replaced.has(member)) return "replaced";
      return picks.surplus.includes(member) ? "surplus" : "unmatched";
    });
    // The decision is recorded before anything follows from it, so that the next leader carries on from here.
    await inParallel(replaced, WRITES_AT_ONCE, (binding) => this.#markReplaced(round, binding));
    await this.#bindPicked(round, unpicked.length > ordered.length);
    await inParallel(ordered, WRITES_AT_ONCE, (binding) => withdraw(hub, binding, placement.spec.onRemove));
    if (!undivided) await inParallel(surplus, WRITES_AT_ONCE, (binding) => this.#remove(round, binding));
    if (replaced.length > 0) await this.#handOver(round);
    const settledAt = await this.#brake.release(placement, unmatched, picked.size, (binding) =>
      picks.replaced.has(binding.spec.member)
        ? this.#markReplaced(round, binding)
        : this.#remove(round, binding),
    );
    const turn = picks.failoverDue && !mayFailOver ? this.#nextFailover : Infinity;
    return {
      problems: division?.problems ?? [],
      undivided,
      againAt: Math.min(settledAt ?? Infinity, picks.changesAt ?? Infinity, turn),
    };
  }

  /** A rebalance is not done with a binding while shares or members are still unknown. */
  #rebalanced(
    { placement, picks, undivided }: Round,
    existing: ResourceBinding | undefined,
  ): string | undefined {
    const later = existing && (undivided || picks.awaited.length > 0);
    return later ? existing.spec.rebalanced : placement.metadata.annotations?.[ANNOTATION.rebalance];
  }

  async #markReplaced(round: Round, binding: ResourceBinding): Promise<void> {
    const { key, placement, picks } = round;
    if (binding.metadata.deletionTimestamp) return dropBinding(this.#hub, binding);
    await writeBinding(this.#hub, key, binding.spec.member, {
      onRemove: placement.spec.onRemove,
      held: false,
      withdraw: false,
      replacedFor: picks.replaced.get(binding.spec.member),
      rebalanced: this.#rebalanced(round, binding),
    });
  }

  async #bindPicked(round: Round, othersLeave: boolean): Promise<void> {
    const [hub, { key, placement, picks, division }] = [this.#hub, round];
    const deleted = this.#deleted.get(key) ?? new Map<string, ResourceBinding>();
    this.#deleted.set(key, deleted);
    for (const member of deleted.keys()) if (!picks.picked.includes(member)) deleted.delete(member);
    await noteRebinding(hub, key, picks.picked);
    await inParallel(picks.picked, WRITES_AT_ONCE, async (member) => {
      const existing = hub.binding(key, member);
      // A deleted binding cannot be revived. It goes without an order, and its successor claims the same objects.
      if (existing?.metadata.deletionTimestamp) {
        deleted.set(member, existing);
        return dropBinding(hub, existing);
      }
      const predecessor = deleted.get(member);
      const before = existing ?? (predecessor?.spec.withdraw ? undefined : predecessor);
      const isNew = !before || before.spec.withdraw || before.spec.standIn;
      const binding = await writeBinding(hub, key, member, {
        onRemove: placement.spec.onRemove,
        held: false,
        withdraw: false,
        replacedFor: "None",
        standIn: Boolean(othersLeave && isNew && placement.spec.clusters.count),
        rebalanced: this.#rebalanced(round, before),
        sentEarlier: sentEarlier(hub, key, member),
        shares: sharesToWrite(
          placement.spec,
          division && (division.byMember.get(member) ?? []),
          before?.spec.shares,
        ),
      });
      deleted.delete(member);
      const message = `${member} matches spec.clusters`;
      await markScheduled(hub, binding, { holds: true, reason: REASON.scheduled, message });
    });
    if (deleted.size === 0) this.#deleted.delete(key);
    await finishRebinding(hub, key, picks.picked);
  }

  #remove({ placement }: Round, binding: ResourceBinding): Promise<void> {
    return binding.metadata.deletionTimestamp
      ? dropBinding(this.#hub, binding)
      : withdraw(this.#hub, binding, placement.spec.onRemove);
  }

  /** What the members that are being replaced wait for, if anything. */
  #obstacle({ key, placement, picks, division, undivided }: Round): string | undefined {
    const hub = this.#hub;
    const [lack] = division?.problems ?? [];
    if (lack) return `the others have room: ${lack.message}`;
    if (undivided) return "the replicas are divided";
    const statusOf = (member: string): ResourceBinding["status"] => hub.binding(key, member)?.status;
    const objects = awaitedObjects([...picks.replaced.keys()].map(statusOf), picks.picked.map(statusOf));
    if (objects) return objects;
    const takers = picks.picked.map((member): Taker => {
      const binding = hub.binding(key, member);
      if (!binding || binding.metadata.deletionTimestamp)
        return { member, standing: "unhealthy", standIn: true };
      const standing = standingOf(hub, this.#parts.targets, binding);
      return { member, standing, standIn: binding.spec.standIn ?? false };
    });
    const awaited = [...picks.awaited, ...awaitedTakers(takers, isDivided(placement.spec))];
    if (awaited.length > 0) return `these are healthy: ${awaited.join(", ")}`;
    return takers.length === 0 ? "another member is picked" : undefined;
  }

  async #handOver(round: Round): Promise<void> {
    const [hub, { key, placement, picks }] = [this.#hub, round];
    // The writes so far took time, in which a member may have come back or the placement may have changed.
    const latest = hub.placement(key);
    if (!latest || latest.metadata.generation !== placement.metadata.generation) return;
    const now = this.pick(latest, false);
    if (now.picked.join() !== picks.picked.join()) return;
    const obstacle = this.#obstacle(round);
    await inParallel([...now.replaced], WRITES_AT_ONCE, async ([member, cause]) => {
      const binding = hub.binding(key, member);
      if (binding?.spec.replacedFor !== cause) return;
      if (!obstacle) return this.#remove(round, binding);
      const message = `${member} is being replaced (${cause.toLowerCase()}), and keeps its objects until ${obstacle}`;
      await markScheduled(hub, binding, { holds: false, reason: REASON.failingOver, message });
    });
  }
}
