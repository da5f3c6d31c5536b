import type { Problem } from "@fleetward/shared/api/conditions";
import type { RolloutSpec } from "@fleetward/shared/api/rollout";
import { canonicalJson } from "@fleetward/shared/data/json";
import type { MemberValues } from "../render/member-values.ts";
import { planRollout, type Plan } from "./plan.ts";
import { rolloutRecord, type RolloutRecord } from "./record.ts";
import { contentOf, valuesIn } from "./value-log.ts";

const KEY = "vars.v";

export interface TestMember {
  name: string;
  pin?: string | undefined;
  /** The revision that it last reported on. */
  running?: string | undefined;
  away?: boolean;
  sick?: boolean;
  held?: boolean;
  standstill?: Problem;
  isUnlocked?: true;
  /** Its value of the one variable that the Overrides read. */
  value?: string;
  /** Its replicas of each divided workload. No revision has the one named `gone`. */
  shares?: Record<string, number>;
  /** Its shares have yet to follow its pin. */
  lagging?: boolean;
}

/** Simulated members under the planner. Only the stored record and the pins last from one step to the next. */
export class TestFleet {
  readonly spec: RolloutSpec;
  readonly members: TestMember[];
  source: string | undefined = "v1";
  paused = false;
  approved: string | undefined;
  approver: string | undefined;
  undo: string | undefined;
  now = 1_000_000;
  termStart = 0;
  /** Members on which every revision has the same content. */
  readonly indifferent = new Set<string>();
  /** What a revision gives a member. Revisions that give it the same do not change it. */
  gives: (member: string, content: string) => string = (_member, content) => content;
  /** Whether the variable pins a share, and so changes no object. */
  pinsShares = false;
  /** The names of MemberClusters that the placement does not pick. */
  readonly others: string[] = [];
  #stored: string | undefined;

  constructor(spec: RolloutSpec, names: string[]) {
    this.spec = spec;
    this.members = names.map((name) => ({ name }));
  }

  get record(): RolloutRecord | undefined {
    return this.#stored === undefined ? undefined : rolloutRecord.parse(JSON.parse(this.#stored));
  }

  get pins(): string {
    return this.members.map(({ pin }) => pin ?? "-").join(" ");
  }

  /** The value of the variable in the revision that each member is pinned to. */
  get values(): string {
    return this.members.map(({ name, pin }) => valuesIn(this.record, name, pin ?? "")[KEY] ?? "-").join(" ");
  }

  rewrite(fields: Partial<RolloutRecord>): void {
    this.#stored = canonicalJson({ ...this.record, ...fields });
  }

  remove(name: string): void {
    this.members.splice(this.members.indexOf(this.member(name)), 1);
  }

  member(name: string): TestMember {
    if (!this.members.some((member) => member.name === name)) this.members.push({ name });
    return this.members.find((member) => member.name === name) ?? { name };
  }

  isHealthy({ pin, running, away, sick, lagging, name }: TestMember): boolean {
    if (valuesIn(this.record, name, pin ?? "")[KEY] === "bad") return false;
    return pin !== undefined && running === pin && !pin.startsWith("bad") && !away && !sick && !lagging;
  }

  /** Plans, and makes the first `writes` of the step's writes: the record, and then each pin. */
  step(writes = Infinity): Plan {
    const { spec, record, paused, approved, undo, now, termStart } = this;
    const members = this.members.map((member) => {
      const { name, pin, running, away, held, shares, lagging, standstill } = member;
      const present = this.isHealthy(member) ? ("healthy" as const) : ("unhealthy" as const);
      const health = away ? ("unreachable" as const) : present;
      const unconfirmed = !away && running !== pin;
      return {
        name,
        pin,
        picked: !held,
        empty: pin === undefined,
        health,
        unconfirmed,
        standstill,
        isUnsent: standstill !== undefined && running !== pin,
        shares,
        awaitsShares: lagging,
        ...(member.isUnlocked && { isUnlocked: true }),
      };
    });
    const source = this.source === undefined ? undefined : { id: this.source, objects: 1 };
    const runs = (name: string, revision: string, values: MemberValues): boolean => {
      const { pin } = this.member(name);
      const same =
        pin !== undefined &&
        this.gives(name, contentOf(pin)) === this.gives(name, contentOf(revision)) &&
        (this.pinsShares || valuesIn(record, name, pin)[KEY] === values[KEY]);
      return same || this.indifferent.has(name);
    };
    const live = {
      keys: [KEY],
      forgotten: new Set<string>(),
      members: this.members.map(({ name, pin, held, value = null }) => ({
        name,
        pin,
        picked: !held,
        values: () => ({ [KEY]: value }),
        alike: (values: MemberValues) =>
          this.indifferent.has(name) || { [KEY]: value, ...values }[KEY] === value,
        weighsAlike: () => true,
      })),
    };
    const plan = planRollout({
      spec,
      record,
      source,
      live,
      members,
      fleet: [...members, ...this.others.map((name) => ({ name }))],
      runs,
      changesBasis: (name, next) =>
        this.pinsShares &&
        valuesIn(next, name, this.member(name).pin ?? next.target)[KEY] !==
          valuesIn(next, name, next.target)[KEY],
      divides: (_revision, object) => object !== "gone",
      paused,
      approved,
      approver: this.approver,
      undo,
      now,
      termStart,
    });
    if (!plan) throw new Error("there is no revision to plan for");
    if (writes > 0) this.#stored = canonicalJson(plan.record);
    for (const [name, pin] of [...plan.pins].slice(0, Math.max(0, writes - 1))) this.member(name).pin = pin;
    return plan;
  }

  /** Steps, and lets members report, until nothing moves without time or a person. */
  settle(): Plan {
    for (;;) {
      for (const member of this.members) {
        const waits = member.standstill && !this.indifferent.has(member.name);
        if (!member.away && !waits) member.running = member.pin;
      }
      const plan = this.step();
      if (plan.pins.size === 0) return plan;
    }
  }

  /** Rolls a revision out to its end, approving and waiting as needed. */
  finish(source: string): Plan {
    this.source = source;
    for (;;) {
      const plan = this.settle();
      if (plan.record.end) return plan;
      if (!plan.status.approval && plan.wakeAt === undefined)
        throw new Error(`stuck: ${plan.status.message}`);
      this.approved = plan.status.approval;
      this.now = plan.wakeAt ?? this.now;
    }
  }
}
