import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { APPLIED_BINDINGS, appliedBindingName } from "@fleetward/shared/api/applied-binding";
import { findCondition } from "@fleetward/shared/api/conditions";
import { CONDITION, LABEL } from "@fleetward/shared/api/names";
import { PLACEMENTS } from "@fleetward/shared/api/placement";
import { stringAt, valueAt } from "@fleetward/shared/data/json";
import {
  CONFIG_MAPS,
  nameKey,
  NAMESPACES,
  type KubeObject,
  type Resource,
} from "@fleetward/shared/kube/resource";
import { systemClock } from "@fleetward/shared/runtime/clock";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import { listAndWatch } from "@fleetward/shared/runtime/watch";
import { eventually } from "../../harness/waiting.ts";
import { timed } from "../rows.ts";
import { Arrivals } from "./arrivals.ts";
import type { Rig, Site } from "./rig.ts";

const AT_A_TIME = 16;
const PATIENCE_MS = 300_000;
/** Long enough for the status and the stored copy that trail a change. */
const TRAILING_MS = 3000;
const REPEATING = { forMs: 5000, gapMs: 10 };

/** 1 KiB of text that no other object has. It is valid as a Secret's data too. */
export function payload(): string {
  return randomBytes(768).toString("base64");
}

export function range(from: number, to: number): number[] {
  return Array.from({ length: to - from }, (_, i) => from + i);
}

/** A new namespace on every cluster, watched on each member. Measured work and baselines each get one. */
export class Workspace {
  readonly namespace = `bench-${randomBytes(4).toString("hex")}`;
  /** One for each member. */
  readonly arrivals: Arrivals[] = [];
  readonly #rig: Rig;
  readonly #resource: Resource;
  readonly #closed = new AbortController();

  private constructor(rig: Rig, resource: Resource) {
    this.#rig = rig;
    this.#resource = resource;
  }

  static async open(rig: Rig, resource: Resource = CONFIG_MAPS): Promise<Workspace> {
    const space = new Workspace(rig, resource);
    const { namespace } = space;
    const signal = AbortSignal.any([rig.signal, space.#closed.signal]);
    for (const { client } of [rig.hub, ...rig.members]) {
      await client.create(NAMESPACES, {
        metadata: { name: namespace, labels: { [LABEL.allowPlacements]: "true" } },
      });
      // The controller manager writes this one, which must not be counted as an arrival.
      await eventually(async () => {
        if (!(await client.get(CONFIG_MAPS, { namespace, name: "kube-root-ca.crt" })))
          throw new Error("the controller manager has not set up the namespace");
      });
    }
    for (const { client } of rig.members)
      space.arrivals.push(await Arrivals.open(client, resource, namespace, signal));
    return space;
  }

  name(n: number): { namespace: string; name: string } {
    return { namespace: this.namespace, name: `object-${n}` };
  }

  write({ client }: Site, n: number, value = payload()): Promise<unknown> {
    return client.apply(this.#resource, { metadata: this.name(n), data: { value } }, { manager: "bench" });
  }

  writeAll(site: Site, numbers: number[]): Promise<void> {
    return inParallel(numbers, AT_A_TIME, (n) => this.write(site, n));
  }

  /** Updates the first few objects in turn for some seconds, and gives the time that each update took to arrive. */
  async updateRepeatedly(objects: number): Promise<number[]> {
    const samples: number[] = [];
    for (
      const end = performance.now() + REPEATING.forMs;
      performance.now() < end;
      await sleep(REPEATING.gapMs)
    )
      samples.push(...(await this.update(samples.length % objects)));
    return samples;
  }

  /** Places the namespace's objects of this kind on every member. */
  async place(): Promise<void> {
    const names = this.#rig.members.map(({ agent }) => agent.cluster.name);
    const spec = { resources: [{ kind: this.#resource.kind }], clusters: { names } };
    await this.#rig.hub.client.create(PLACEMENTS, { metadata: this.#placement, spec });
    await this.#ready();
  }

  /** In place of a placement, does the least that any agent must: copies each change on the hub to every member. */
  relay(): Promise<void> {
    const { hub, members, signal } = this.#rig;
    const options = { clock: systemClock, namespace: this.namespace, signal };
    return new Promise((resolve, reject) => {
      const changed = (object: KubeObject) => {
        const { name, namespace } = object.metadata;
        const copy = { metadata: { name, namespace }, data: valueAt(object, "data") };
        for (const { client } of members) void client.apply(this.#resource, copy, { manager: "bench" });
      };
      const handlers = { listing() {}, listed() {}, deleted() {}, synced: () => resolve(), failed: reject };
      void listAndWatch(hub.client, this.#resource, options, { ...handlers, changed });
    });
  }

  /** Writes new objects on the hub, and gives the time until every member has them all. */
  burst(numbers: number[]): Promise<number> {
    const arrived = this.arrivals.map((arrivals) => arrivals.count(numbers.length));
    return timed(() => Promise.all([this.writeAll(this.#rig.hub, numbers), ...arrived]));
  }

  /** Changes one object on the hub, and gives each member's time from the start of that write to its watch. */
  async update(n: number): Promise<number[]> {
    const value = payload();
    const arrived = this.arrivals.map((arrivals) =>
      arrivals.next((object) => stringAt(object, "data", "value") === value),
    );
    const start = performance.now();
    await this.write(this.#rig.hub, n, value);
    return (await Promise.all(arrived)).map((at) => at - start);
  }

  async settle(): Promise<void> {
    await sleep(TRAILING_MS);
    await this.#ready();
  }

  /** Ends the watches, and takes what was placed off the members. */
  async close(): Promise<void> {
    const { client } = this.#rig.hub;
    const record = { name: appliedBindingName(nameKey(this.#placement)) };
    this.#closed.abort();
    await client.delete(PLACEMENTS, this.#placement);
    await eventually(async () => {
      for (const member of this.#rig.members)
        if (await member.client.get(APPLIED_BINDINGS, record))
          throw new Error("the placement was not withdrawn");
    }, PATIENCE_MS);
  }

  get #placement(): { namespace: string; name: string } {
    return { namespace: this.namespace, name: "bench" };
  }

  #ready(): Promise<void> {
    return eventually(async () => {
      const placement = await this.#rig.hub.client.get(PLACEMENTS, this.#placement);
      const ready = placement && findCondition(placement, CONDITION.ready);
      if (ready?.status !== "True") throw new Error(`the placement is not Ready: ${ready?.message}`);
    }, PATIENCE_MS);
  }
}
