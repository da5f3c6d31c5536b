import type { AgentWrite } from "@fleetward/sandbox/control-plane/audit";
import { isPlaced } from "./check-state.ts";
import type { Step } from "./plan.ts";
import type { Survey } from "./survey.ts";
import {
  carries,
  holders,
  KEPT,
  MEMBERS,
  omits,
  placementsOn,
  SLOTS,
  STAGED,
  TAKEN,
  type Slot,
  type World,
} from "./world.ts";

export const BYSTANDER = "bystander";

/** A change as it ran. It took effect at some moment between the two times. */
export interface Done {
  step: Step;
  before: World;
  began: number;
  ended: number;
}

/** The `namespace/name` that a request changed, if it is of a kind in play and may have succeeded. */
function targetOf({ uri, code = 200, dryRun }: AgentWrite): string | undefined {
  const match =
    /\/namespaces\/(shared|tuned|staged)\/(?:configmaps|secrets|services|deployments)\/?([^/?]*)/.exec(uri);
  return match && !dryRun && (code < 400 || code >= 500) ? `${match[1]}/${match[2]}` : undefined;
}

/** One round: the settled fleet that it began with, and the changes since. It judges what happened in between. */
export class History {
  readonly changes: Done[] = [];
  readonly #world: World;
  readonly #start: Survey;
  readonly #began = Date.now();
  /** By placement: when sending what it withholds was first approved. */
  readonly #approved = new Map<string, number>();

  constructor(world: World, start: Survey) {
    this.#world = world;
    this.#start = start;
  }

  /** Whether an object that is not wanted may be on the member, released. */
  mayStay(member: string, slot: Slot): boolean {
    return slot.name === KEPT || this.#wasLoose(member, slot) || this.#leaves(member, false);
  }

  approvesSending(placement: string): void {
    if (!this.#approved.has(placement)) this.#approved.set(placement, Date.now());
  }

  /** `writes` has each cluster's audit log. */
  check(end: Survey, writes: Record<string, AgentWrite[]>): string[] {
    const recent = (cluster: string): AgentWrite[] =>
      writes[cluster]!.filter((write) => Date.parse(write.time) >= this.#began && targetOf(write));
    return [
      ...recent("hub").map(({ verb, uri }) => `touched: the hub agent sent ${verb} ${uri}`),
      ...MEMBERS.flatMap((member) => [
        ...this.#unmanaged(member, end, recent(member)),
        ...SLOTS.flatMap((slot) => [
          ...this.#deletions(member, slot, recent(member)),
          ...this.#omitted(member, slot, recent(member)),
          ...this.#identity(member, slot, end),
        ]),
      ]),
    ];
  }

  *#unmanaged(member: string, end: Survey, writes: AgentWrite[]): Generator<string> {
    const placeable = new Set(SLOTS.map(({ id }) => id).filter((id) => id !== TAKEN));
    for (const write of writes) {
      if (!placeable.has(targetOf(write)!))
        yield `touched: the agent of ${member} sent ${write.verb} ${write.uri}`;
    }
    for (const [id, { metadata }] of Object.entries(this.#start.members[member]!.objects)) {
      if (id !== TAKEN && metadata.name !== BYSTANDER) continue;
      if (end.members[member]!.objects[id]?.metadata.resourceVersion !== metadata.resourceVersion)
        yield `touched: ${id} on ${member}`;
    }
  }

  /** An order can arrive late, so each time that an object stopped being wanted excuses one deletion after it. */
  *#deletions(member: string, slot: Slot, writes: AgentWrite[]): Generator<string> {
    const orders = this.#orders(member, slot);
    const protectedAnyway =
      slot.name === KEPT || (this.#wasLoose(member, slot) && !this.#everWanted(member, slot));
    for (const { verb, time, code } of writes.filter((write) => targetOf(write) === slot.id)) {
      if (verb !== "delete") continue;
      const at = Date.parse(time);
      if (!protectedAnyway && !this.#wantedAt(at, member, slot)) continue;
      if (protectedAnyway || (orders[0] ?? Infinity) > at)
        yield `wrongly deleted: ${slot.id} on ${member}, by its agent at ${time}`;
      else if (code === 200) orders.shift();
    }
  }

  /** What was omitted when the round began stays away until that is approved, or its placement is deleted. */
  *#omitted(member: string, slot: Slot, writes: AgentWrite[]): Generator<string> {
    const placement = placementsOn(this.#world, member).find((key) => omits(this.#world, key, member, slot));
    if (!placement) return;
    const deleted = this.changes.find(({ step }) => !step.world.placements[placement])?.began;
    const until = Math.min(deleted ?? Infinity, this.#approved.get(placement) ?? Infinity);
    for (const write of writes) {
      if (targetOf(write) === slot.id && Date.parse(write.time) < until)
        yield `sent though omitted: ${slot.id} on ${member}, at ${write.time}`;
    }
  }

  /** A killed API server can lose the end of its audit log, and that log has only the agent's requests. */
  *#identity(member: string, slot: Slot, end: Survey): Generator<string> {
    const [before, after] = [this.#start, end].map(
      ({ members }) => members[member]!.objects[slot.id]?.metadata.uid,
    );
    if (before === undefined || before === after) return;
    const byHand = this.changes.some(
      ({ step }) =>
        step.do === "drift" && step.how === "delete" && step.member === member && step.slot.id === slot.id,
    );
    const ordered =
      slot.name !== KEPT && (this.#orders(member, slot).length > 0 || this.#leaves(member, true));
    if (!byHand && !ordered) yield `${after ? "recreated" : "lost"}: ${slot.id} on ${member}`;
  }

  /** When the object stopped being wanted. A member can also be taken through a revision from before it was picked. */
  #orders(member: string, slot: Slot): number[] {
    const wants = (world: World): boolean => holders(world, member, slot).length > 0;
    const staged = (world: World): boolean => carries(world, STAGED, member, slot);
    return this.changes
      .filter(({ before, step }) => [wants, staged].some((has) => has(before) && !has(step.world)))
      .map(({ began }) => began);
  }

  #wantedAt(time: number, member: string, slot: Slot): boolean {
    const surely = this.changes.findLast(({ ended }) => ended < time)?.step.world ?? this.#world;
    const perhaps = this.changes.findLast(({ began }) => began <= time)?.step.world ?? this.#world;
    return [surely, perhaps].every((world) => holders(world, member, slot).length > 0);
  }

  #everWanted(member: string, slot: Slot): boolean {
    return [this.#world, ...this.changes.map(({ step }) => step.world)].some(
      (world) => holders(world, member, slot).length > 0,
    );
  }

  #wasLoose(member: string, slot: Slot): boolean {
    const live = this.#start.members[member]!.objects[slot.id];
    return live !== undefined && !isPlaced(live);
  }

  #leaves(member: string, deleteWorkloads: boolean): boolean {
    return this.changes.some(
      ({ step }) => step.do === "leave" && step.member === member && step.deleteWorkloads === deleteWorkloads,
    );
  }
}
