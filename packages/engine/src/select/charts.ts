import type { Problem } from "@fleetward/shared/api/conditions";
import type { Steps } from "@fleetward/shared/runtime/slices";
import type { Recipient } from "../charts/member-view.ts";
import { inputsOf } from "../charts/recipe.ts";
import { SelectedChart, type ChartHost } from "./selected-chart.ts";
import type { ChartService } from "../charts/service.ts";
import type { Offer } from "./envelopes.ts";
import type { Content } from "./source.ts";

export interface ChartsHost extends Pick<ChartHost, "forTenant" | "input"> {
  /** Without one, charts are not rendered, and have no objects. */
  service: ChartService | undefined;
  /** One member, if the placement may run on it, or all such. */
  recipients: (member?: string) => ReadonlyMap<string, Recipient>;
  /** Says that `due` has more. */
  changed: () => void;
}

/** The Charts of one placement, by key. */
export class Charts {
  readonly #host: ChartsHost;
  readonly #taken = new Map<string, NonNullable<Content["chart"]>>();
  readonly #opened = new Map<string, SelectedChart>();
  /** The Charts to `open` again, each with the members that have changed since it last was. */
  readonly #due = new Map<string, Set<string>>();
  readonly #recipients = new Map<string, Recipient>();
  /** The members to read again, or all. */
  #stale: Set<string> | "all" = "all";

  constructor(host: ChartsHost) {
    this.#host = host;
  }

  /** Whether some Chart's objects are being worked out. */
  get isPending(): boolean {
    return this.#opened.values().some(({ isPending }) => isPending);
  }

  /** Whether one of them has never been rendered. */
  get hasUnknown(): boolean {
    return this.#opened.values().some(({ good }) => !good);
  }

  get isDue(): boolean {
    return this.#due.size > 0;
  }

  set(key: string, content: Content | undefined): void {
    if (content?.chart) this.#taken.set(key, content.chart);
    else if (!this.#taken.delete(key)) return;
    this.#mark(key);
  }

  /** Takes note that a member, or any, may have other values or API versions. */
  membersChanged(member?: string): void {
    if (member === undefined || this.#taken.size === 0) this.#stale = "all";
    else if (this.#stale !== "all") this.#stale.add(member);
    for (const key of this.#taken.keys()) this.#mark(key);
  }

  /** The hub objects that a Chart's values come from. */
  inputs(origin: string): string[] {
    const taken = this.#taken.get(origin);
    return taken ? inputsOf(taken.object) : [];
  }

  readersOf(key: string): string[] {
    return [...this.#taken.keys()].filter((origin) => this.inputs(origin).includes(key));
  }

  inputChanged(key: string): void {
    for (const origin of this.readersOf(key)) this.#mark(origin);
  }

  due(all: boolean): string[] {
    return [...new Set([...this.#due.keys(), ...(all ? this.#taken.keys() : [])])];
  }

  /** Brings one Chart up to date, and gives the keys that may have changed, its own among them. */
  *open(origin: string): Steps<string[]> {
    const { service, forTenant, input } = this.#host;
    this.#readMembers();
    const [taken, members] = [this.#taken.get(origin), [...(this.#due.get(origin) ?? [])]];
    this.#due.delete(origin);
    const before = this.contentsOf(origin);
    if (taken && service) {
      const host = { service, forTenant, input, recipients: this.#recipients };
      const changed = (): void => {
        this.#mark(origin);
        this.#host.changed();
      };
      const chart = this.#opened.get(origin) ?? new SelectedChart(host, changed);
      this.#opened.set(origin, chart);
      yield* chart.catchUp(taken.object, taken.reach, members);
    } else {
      this.#opened.get(origin)?.close();
      this.#opened.delete(origin);
    }
    const after = this.contentsOf(origin);
    return before === after
      ? []
      : [origin, ...(after?.manifests.keys() ?? []), ...(before?.manifests.keys() ?? [])];
  }

  contentsOf(origin: string): SelectedChart["good"] {
    return this.#opened.get(origin)?.good;
  }

  offers(key: string): Offer[] {
    return [...this.#opened.keys()].sort().flatMap((origin) => {
      const good = this.contentsOf(origin);
      const manifest = good?.manifests.get(key);
      if (!good || !manifest) return [];
      return {
        manifest,
        writer: good.reach === "cluster" ? "admin" : "tenant",
        refusal: good.refusals.get(key),
      };
    });
  }

  keys(): string[] {
    return [...this.#opened].flatMap(([origin, { good }]) => [origin, ...(good?.manifests.keys() ?? [])]);
  }

  problems(): Problem[] {
    return [...this.#opened.values()].flatMap(({ problem }) => problem ?? []);
  }

  /** Whether it is certain that a Chart's objects are all known. Undefined if there is no such Chart. */
  isSettled(origin: string): boolean | undefined {
    const chart = this.#opened.get(origin);
    return chart && !chart.problem;
  }

  close(): void {
    for (const chart of this.#opened.values()) chart.close();
  }

  #mark(origin: string): void {
    if (!this.#due.has(origin)) this.#due.set(origin, new Set());
  }

  #readMembers(): void {
    const stale = this.#stale;
    if (this.#taken.size === 0 || (stale !== "all" && stale.size === 0)) return;
    this.#stale = new Set();
    const read = new Map(
      stale === "all"
        ? this.#host.recipients()
        : [...stale].flatMap((one) => [...this.#host.recipients(one)]),
    );
    for (const name of stale === "all" ? new Set([...this.#recipients.keys(), ...read.keys()]) : stale) {
      const recipient = read.get(name);
      if (recipient) this.#recipients.set(name, recipient);
      else this.#recipients.delete(name);
      for (const origin of this.#taken.keys())
        this.#due.set(origin, (this.#due.get(origin) ?? new Set<string>()).add(name));
    }
  }
}
