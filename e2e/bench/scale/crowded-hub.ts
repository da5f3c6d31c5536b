import { randomUUID } from "node:crypto";
import type { Agent } from "@fleetward/sandbox/agents/agent";
import { conditionHolds } from "@fleetward/shared/api/conditions";
import { MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import { CONDITION, LABEL } from "@fleetward/shared/api/names";
import { PLACEMENTS } from "@fleetward/shared/api/placement";
import { RESOURCE_BINDINGS } from "@fleetward/shared/api/resource-binding";
import type { KubeClient } from "@fleetward/shared/kube/client";
import { CONFIG_MAPS } from "@fleetward/shared/kube/resource";
import { publicKeyOf } from "@fleetward/shared/link/member-key";
import { systemClock } from "@fleetward/shared/runtime/clock";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import { pause, pollUntil } from "@fleetward/shared/runtime/wait";
import type { Crowd } from "./crowd.ts";

const OBJECTS_EACH = 10;
const namespace = "default";
const PATIENCE_MS = 2_400_000;
/** Longer than the hub puts off the status of a binding whose member is healthy. */
const REST_MS = 3500;
const POLL_MS = 1000;

export async function until(what: string, check: () => boolean | Promise<boolean>): Promise<void> {
  if (!(await pollUntil(systemClock, async () => check(), PATIENCE_MS)))
    throw new Error(`gave up waiting for ${what}`);
}

export function sumOf(metrics: string, name: string, label = ""): number {
  const samples = metrics.split("\n").filter((line) => line.startsWith(name) && line.includes(label));
  if (samples.length === 0) throw new Error(`there is no metric ${name}`);
  return samples.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
}

/** Whether a request is for bindings, and not for their CRD. */
export function isOfBindings(uri: string): boolean {
  return /\/resourcebindings([/?]|$)/.test(uri);
}

/** A real API server and hub agent, with a crowd of simulated members. */
export class CrowdedHub {
  readonly agent: Agent;
  readonly crowd: Crowd;
  readonly client: KubeClient;

  constructor(agent: Agent, client: KubeClient, crowd: Crowd) {
    this.agent = agent;
    this.crowd = crowd;
    this.client = client;
  }

  /** Registers the members without the join request, and links them. */
  async register(): Promise<void> {
    const { members } = this.crowd;
    await inParallel(members, 8, async (member) => {
      await this.client.create(MEMBER_CLUSTERS, {
        metadata: { name: member.name, labels: { [LABEL.generated]: "true" } },
        spec: { clusterId: randomUUID(), publicKey: publicKeyOf(member.key) },
      });
      void member.keepLinked(this.agent.address);
    });
    await until("the links", async () => (await this.metric("members_connected")) === members.length);
  }

  async writeObjects(placement: string): Promise<void> {
    for (let item = 0; item < OBJECTS_EACH; item++) await this.write(`${placement}-${item}`, "first");
  }

  async write(name: string, version: string, bytes = 1024): Promise<void> {
    const body = { metadata: { name, namespace }, data: { version, filler: "x".repeat(bytes) } };
    await this.client.apply(CONFIG_MAPS, body, { manager: "bench" });
  }

  /** Places the ConfigMaps whose names start with the placement's. */
  async place(name: string, names: string[]): Promise<void> {
    const spec = { resources: [{ kind: "ConfigMap", name: `${name}-*` }], clusters: { names } };
    await this.client.apply(PLACEMENTS, { metadata: { name, namespace }, spec }, { manager: "bench" });
  }

  /** Waits until every placement says that it is Ready. */
  async ready(): Promise<void> {
    await until("the placements to be Ready", async () => {
      const isReady = await this.#isReady();
      if (!isReady) await pause(systemClock, POLL_MS);
      return isReady;
    });
  }

  /** The same, and until the agent has nothing left to do. */
  async allReady(): Promise<void> {
    await until("the placements to be Ready", async () => {
      await this.atRest();
      return this.#isReady();
    });
  }

  async #isReady(): Promise<boolean> {
    const placements = await this.client.list(PLACEMENTS, { namespace });
    return placements.every((placement) => conditionHolds(placement, CONDITION.ready));
  }

  async isReporting(): Promise<boolean> {
    return sumOf(await this.scrape(), "fleetward_queue_depth", 'queue="binding_status"') > 1;
  }

  /** Lists every binding in full, as the agent does when it starts. */
  async countBindings(): Promise<number> {
    let count = 0;
    for await (const { items } of this.client.pages(RESOURCE_BINDINGS)) count += items.length;
    return count;
  }

  /** The agent's requests so far that would write a binding or its status. */
  bindingWrites(): { time: string }[] {
    return this.agent.cluster.agentWrites().filter(({ uri }) => isOfBindings(uri));
  }

  /** Waits until the agent has had nothing queued for a while, and has written only its Lease. */
  async atRest(): Promise<void> {
    let quiet = { since: 0, writes: -Infinity };
    await until("the agent to rest", async () => {
      const metrics = await this.scrape();
      const writes = sumOf(metrics, "fleetward_api_requests_total", 'method="PATCH"');
      const queued = sumOf(metrics, "fleetward_queue_depth");
      // A scrape counts every open socket, so asking often would slow the agent down.
      await pause(systemClock, Math.min(queued, REST_MS));
      if (queued > 0 || writes > quiet.writes + 1) quiet = { since: Date.now(), writes };
      return Date.now() - quiet.since >= REST_MS;
    });
  }

  async metric(name: string): Promise<number> {
    return sumOf(await this.scrape(), `fleetward_${name}`);
  }

  async scrape(): Promise<string> {
    return (await fetch(`${this.agent.healthUrl}/metrics`)).text();
  }
}
