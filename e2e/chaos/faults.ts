import { setTimeout as sleep } from "node:timers/promises";
import type { Fault as Answer, Seen } from "../harness/fault-proxy.ts";
import { insist } from "./changes.ts";
import { Dice } from "./dice.ts";
import type { Fault, FaultKind } from "./plan.ts";
import type { Rig, Site } from "./rig.ts";

type Part = "agent" | "server" | "proxy" | "link";
type Heal = () => unknown;

/** Injects faults, each of which heals by itself. Those on different parts overlap, and those on one take turns. */
export class Faults {
  readonly counts = new Map<FaultKind, number>();
  readonly #rig: Rig;
  readonly #active = new Map<string, Promise<unknown>>();
  #hubHost = "127.0.0.1";

  constructor(rig: Rig) {
    this.#rig = rig;
  }

  /** Returns as soon as the fault has begun. */
  async inject(fault: Fault): Promise<void> {
    const [part, begin] = this.#kinds(this.#rig.site(fault.cluster), new Dice(fault.seed))[fault.kind];
    // An API server does not start without etcd, so the control planes count as one part.
    const key = part === "server" ? part : `${fault.cluster} ${part}`;
    await this.#active.get(key);
    const heal = await begin();
    this.counts.set(fault.kind, (this.counts.get(fault.kind) ?? 0) + 1);
    const healed = sleep(fault.ms).then(heal);
    // Whoever waits for it next gets the error.
    healed.catch(() => undefined);
    this.#active.set(key, healed);
  }

  async healed(): Promise<void> {
    await Promise.all(this.#active.values());
  }

  #kinds(site: Site, dice: Dice): Record<FaultKind, [Part, () => Heal | Promise<Heal>]> {
    const { pod, cluster, proxy, link } = site;
    const { etcd } = this.#rig.sandbox;
    const kill = async (): Promise<Heal> => {
      await pod.kill();
      return () => pod.start(site.name === "hub" ? [`--advertise=${this.#hubHost}`] : []);
    };
    const answer = (choose: (request: Seen) => Answer, cut = dice.chance(50)): Heal => {
      proxy.inject(choose);
      if (cut) proxy.cut();
      return () => proxy.heal();
    };
    const impair = (state: typeof link.state): Heal => {
      if (state === "cut") link.cut();
      link.state = state;
      return () => (link.state = "whole");
    };
    const isWatch = ({ url }: Seen): boolean => url.includes("watch=true");
    const share = dice.pick([30, 60, 100]);
    return {
      "kill-hub-agent": ["agent", kill],
      "replace-hub-agent": [
        "agent",
        () => {
          // Under another name it is another replica, and has to wait out the Lease.
          this.#hubHost = this.#hubHost === "localhost" ? "127.0.0.1" : "localhost";
          return kill();
        },
      ],
      "kill-member-agent": ["agent", kill],
      "restart-api-server": [
        "server",
        async () => {
          await cluster.stopApiServer();
          // An API server gives up if its own start takes a minute, as it can on a loaded machine.
          return () => insist(() => cluster.restartApiServer());
        },
      ],
      "restart-etcd": ["server", () => etcd.stop().then(() => () => etcd.start())],
      "expire-watches": [
        "proxy",
        () => answer((seen) => (isWatch(seen) ? { status: 410 } : undefined), true),
      ],
      // Some kinds fall behind while others stay current, so the agent sees changes out of order.
      "lag-watches": [
        "proxy",
        () => answer((seen) => (isWatch(seen) && dice.chance(40) ? "hold" : undefined), true),
      ],
      "answer-429": [
        "proxy",
        () => answer(() => (dice.chance(share) ? { status: 429, retryAfter: 1 } : undefined)),
      ],
      "answer-5xx": [
        "proxy",
        () => answer(() => (dice.chance(share) ? { status: dice.pick([500, 502, 503, 504]) } : undefined)),
      ],
      "lose-answers": [
        "proxy",
        () =>
          answer(
            ({ method }) =>
              method !== "GET" && dice.chance(share)
                ? { status: dice.pick([500, 504]), carriedOut: true }
                : undefined,
            false,
          ),
      ],
      "cut-link": ["link", () => impair("cut")],
      "stall-link": ["link", () => impair("stalled")],
      "slow-link": ["link", () => impair("slow")],
    };
  }
}
