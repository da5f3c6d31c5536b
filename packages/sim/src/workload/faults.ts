import { HUB_LEASE, HUB_NAMESPACE } from "@fleetward/shared/api/names";
import { HOME, MEMBERS, MOVING } from "../reference/wishes.ts";
import type { Agent } from "../world/agents.ts";
import type { Fault, Seen } from "../world/interference.ts";
import { NAMESPACES, PASSWORD } from "../rig/manifests.ts";
import type { Rig } from "../rig/rig.ts";
import type { StepKind } from "../rig/steps.ts";

/** `hub` is whichever replica leads at the time. */
const AGENTS = ["hub", "hub", "hub", ...MEMBERS];
const CLUSTERS = ["hub", ...MEMBERS];
const HUB_WATCHES = [
  "resourcebindings",
  "placements",
  "clusterplacements",
  "overrides",
  "memberclusters",
  "configmaps",
  "secrets",
];
const SPANS_MS = [300, 2000, 8000, 25_000, 50_000];
const HOUR = 3_600_000;

function isWrite({ method }: Seen): boolean {
  return method !== "GET";
}

/** A webhook's refusal can quote the object, even if that is a Secret. */
function quoting(fault: Fault, request: Seen): Fault {
  const isOfSecret = isWrite(request) && NAMESPACES.some((name) => request.url.includes(`/${name}/secrets`));
  return isOfSecret && typeof fault === "object" ? { ...fault, message: `refused ${PASSWORD}` } : fault;
}

/** Spoils an agent's next few requests of one sort. Each counts as a fault when it happens. */
function spoil(name: string, fault: Fault, affects: (request: Seen) => boolean = () => true): StepKind {
  return {
    weight: 8,
    targets: AGENTS,
    amounts: [1, 1, 2, 3, 5, 8, 21],
    run(rig, target, count) {
      const agent = rig.agent(target);
      const before = agent.interference.fault;
      let left = count;
      agent.interference.fault = (request) => {
        if (left === 0 || !affects(request) || rig.world.clock.random() < 0.3) return before(request);
        left--;
        rig.fault(name, agent.name, `${request.method} ${request.url.split("?")[0]}`);
        return quoting(fault, request);
      };
    },
  };
}

/** A fault that lasts a while. `begin` gives the function that ends it, or nothing if it cannot happen now. */
function lasting(
  name: string,
  weight: number,
  targets: string[],
  begin: (rig: Rig, target: string) => (() => void) | undefined,
): StepKind {
  return {
    weight,
    targets,
    amounts: SPANS_MS,
    run(rig, target, ms) {
      const end = begin(rig, target);
      if (!end) return;
      rig.fault(name, target);
      rig.endAfter(ms, end);
    },
  };
}

/** A fault that is over at once. `strike` gives false if it cannot happen now. */
function sudden(
  name: string,
  weight: number,
  targets: string[],
  strike: (rig: Rig, target: string) => boolean,
): StepKind {
  return { weight, targets, run: (rig, target) => strike(rig, target) && rig.fault(name, target) };
}

function stall(towards: "member" | "hub" | "both"): Parameters<typeof lasting>[3] {
  return (rig, member) => {
    const { link } = rig.member(member);
    if (!link?.member.isOpen) return undefined;
    link.stall(towards);
    return () => link.resume();
  };
}

function lag({ interference: { lagging }, isRunning }: Agent, resource: string): (() => void) | undefined {
  if (!isRunning || lagging.has(resource)) return undefined;
  lagging.add(resource);
  return () => lagging.delete(resource);
}

function whileRunning(rig: Rig, target: string, act: (agent: Agent) => void): boolean {
  const agent = rig.agent(target);
  if (agent.isRunning) act(agent);
  return agent.isRunning;
}

function crashAtWrite(when: "before" | "after"): StepKind {
  return {
    weight: 1.5,
    targets: AGENTS,
    amounts: [1, 1, 2, 3, 5],
    run: (rig, target, nth) =>
      rig.crashAtWrite(target === "hub" ? rig.agent(target).name : target, nth, when),
  };
}

export const FAULTS: Record<string, StepKind> = {
  crash: {
    weight: 3,
    targets: AGENTS,
    // It dies in place of waking up for the nth time, so at any await.
    amounts: [1, 2, 3, 5, 8, 13, 21, 34, 55],
    run(rig, target, nth) {
      const { process, name } = rig.agent(target);
      let wakings = 0;
      if (!process) return;
      process.beforeWaking = () => {
        if (++wakings !== nth || process.ended.aborted) return;
        rig.fault("crash", name);
        process.kill();
      };
    },
  },
  "crash-before-write": crashAtWrite("before"),
  "crash-after-write": crashAtWrite("after"),
  terminate: sudden("SIGTERM", 1, AGENTS, (rig, target) =>
    whileRunning(rig, target, (agent) => agent.stop()),
  ),
  freeze: lasting("frozen process", 2, AGENTS, (rig, target) => {
    const { process } = rig.agent(target);
    if (!process || process.ended.aborted || process.isFrozen) return undefined;
    process.freeze();
    return () => process.thaw();
  }),

  "lose-answer": spoil("answer lost", { status: 0, carriedOut: true }, isWrite),
  "answer-500-done": spoil("answer lost", { status: 500, carriedOut: true }, isWrite),
  "answer-409": spoil("409", { status: 409 }, ({ method }) => method === "PATCH"),
  "answer-429": spoil("429", { status: 429, retryAfter: 1 }),
  "answer-500": spoil("5xx", { status: 500 }),
  "answer-503": spoil("5xx", { status: 503 }),
  delay: spoil("late request", { delayMs: 3000 }),
  "stop-api": lasting("API server down", 2, CLUSTERS, ({ world }, name) => {
    const cluster = world.cluster(name);
    if (cluster.down.aborted) return undefined;
    cluster.stopApiServer();
    return () => cluster.startApiServer();
  }),

  "stop-registry": lasting("registry down", 2, ["hub"], ({ world }) => {
    world.charts.isDown = true;
    return () => (world.charts.isDown = false);
  }),
  "lag-watches": lasting("watches lag", 5, AGENTS, (rig, target) => lag(rig.agent(target), "*")),
  // Watches keep no order among themselves.
  "lag-watch": lasting("watches lag", 5, HUB_WATCHES, (rig, resource) => lag(rig.agent("hub"), resource)),
  "silence-watches": sudden("watches go silent", 1, AGENTS, (rig, target) =>
    whileRunning(rig, target, ({ interference }) => interference.silence()),
  ),
  "expire-watches": sudden("watches expire", 3, AGENTS, (rig, target) =>
    whileRunning(rig, target, ({ cluster, interference }) => {
      cluster.api.store.compact();
      interference.cut();
    }),
  ),

  "cut-link": sudden("link cut", 5, MEMBERS, (rig, member) => {
    const { link } = rig.member(member);
    link?.cut();
    return link?.member.isOpen ?? false;
  }),
  "stall-link": lasting("link stalled", 2, MEMBERS, stall("both")),
  "stall-link-down": lasting("link stalled", 2, MEMBERS, stall("member")),
  "stall-link-up": lasting("link stalled", 2, MEMBERS, stall("hub")),
  partition: lasting("member cut off", 3, MEMBERS, (rig, name) => {
    const member = rig.member(name);
    member.isCutOff = true;
    member.link?.cut();
    return () => (member.isCutOff = false);
  }),
  "second-agent": lasting("link doubled", 1, MEMBERS, (rig, member) => {
    const twin = rig.twinOf(member);
    if (twin.isRunning) return undefined;
    twin.start();
    return () => twin.stop();
  }),

  "delete-lease": sudden("Lease deleted", 1, ["hub"], ({ world: { hub } }) => {
    const lease = hub.api.store.get("leases.coordination.k8s.io", {
      name: HUB_LEASE,
      namespace: HUB_NAMESPACE,
    });
    if (lease) hub.direct.delete("leases.coordination.k8s.io", lease);
    return lease !== undefined;
  }),
  "break-pods": {
    ...lasting("broken pods", 6, [...MEMBERS, HOME], (rig, member) => {
      rig.moves.podsBroke(member);
      return rig.world.cluster(member).breakPods(MOVING);
    }),
    amounts: [2000, 8000, 25_000, 50_000, 150_000],
  },
  "skew-clock": {
    weight: 2,
    targets: AGENTS,
    amounts: [-HOUR, -20_000, -2000, 2000, 20_000, HOUR],
    run(rig, target, skewMs) {
      const agent = rig.agent(target);
      agent.skewMs = skewMs;
      const { standstills } = rig.confirmations;
      if (target === "hub") standstills.aheadMs = Math.max(standstills.aheadMs, skewMs);
      rig.fault("clock jump", agent.name);
      rig.endAfter(30_000, () => (agent.skewMs = 0));
    },
  },
};
