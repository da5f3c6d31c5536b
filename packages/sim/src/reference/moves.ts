import type { Breach } from "./referee.ts";
import { HOME } from "./wishes.ts";

/** How often the work may fail on a member before that stands in for no other. A run is shorter than a day. */
const MOST_FAILURES = 2;
const HANDOVERS = ["Failover", "Unhealthy", "Return", "Drain"];

/** What the hub has decided for one placement on one member. */
export interface Order {
  /** Tells this binding from earlier ones on the member. */
  id: string;
  /** Why the member is being replaced, if it is. */
  cause: string | undefined;
  isWithdrawn: boolean;
}

function isForFailure(cause: string | undefined): boolean {
  return cause === "Unhealthy" || cause === "CalledOff";
}

/** Judges the moves that the hub starts by itself. All but the first promise are held against `homing` alone. */
export class Moves {
  readonly #breach: Breach;
  /** The members on which pods have been broken since the fleet settled. */
  readonly #sick = new Set<string>();
  /** The members whose present copy of `homing` has been healthy. */
  readonly #proven = new Set<string>();
  /** By member. */
  readonly #orders = new Map<string, Order>();
  /** By member: the bindings under which the work has failed. */
  readonly #failures = new Map<string, Set<string>>();
  /** Whether the hub may be acting on an earlier state of the fleet. */
  #isRestored = false;
  #isUnsettled = false;

  constructor(breach: Breach) {
    this.#breach = breach;
  }

  podsBroke(member: string): void {
    this.#sick.add(member);
  }

  copyIs(member: string, state: "healthy" | "gone"): void {
    if (state === "healthy") this.#proven.add(member);
    else this.#proven.delete(member);
  }

  /** For a leave, or the deletion of the placement, after which the hub owes the work no handover and no memory. */
  startOver(): void {
    this.#isUnsettled = true;
    this.#failures.clear();
  }

  restored(): void {
    this.startOver();
    this.#orders.clear();
    this.#isRestored = true;
  }

  settled(): void {
    this.#sick.clear();
    this.#isRestored = this.#isUnsettled = false;
  }

  /** For each write to a binding. `after` is undefined once it is gone. */
  ordered(placement: string, member: string, before: Order | undefined, after: Order | undefined): void {
    const isBlamed = after?.cause === "Unhealthy" && before?.cause !== "Unhealthy";
    if (isBlamed && !this.#sick.has(member) && !this.#isRestored)
      this.#breach("a bad revision moves nothing", `${placement} is moved off ${member}, whose pods can run`);
    if (placement !== "homing") return;
    this.#orders.delete(member);
    if (!after) return;
    if (!this.#isUnsettled) this.#judge(member, before, after);
    this.#orders.set(member, after);
  }

  #judge(member: string, before: Order | undefined, { id, cause, isWithdrawn }: Order): void {
    const failures = this.#failures.get(member) ?? new Set<string>();
    if (isForFailure(cause)) this.#failures.set(member, failures.add(id));
    const others = [...this.#orders.values()].filter((order) => !order.isWithdrawn);
    const isStandIn = !before && others.length > 0 && others.every((order) => isForFailure(order.cause));
    if (isStandIn && member !== HOME && failures.size >= MOST_FAILURES)
      this.#breach(
        "moves do not go round in circles",
        `homing goes to ${member} after ${failures.size} failures there`,
      );
    const isHandedOver = isWithdrawn && !before?.isWithdrawn && HANDOVERS.includes(cause ?? "");
    if (isHandedOver && !this.#proven.values().some((other) => other !== member))
      this.#breach(
        "work waits for its replacement",
        `homing is ordered off ${member}, and no other copy has been healthy`,
      );
  }
}
