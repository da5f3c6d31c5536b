import { MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import { CLUSTER_OVERRIDES, OVERRIDES } from "@fleetward/shared/api/override";
import { CLUSTER_PLACEMENTS, PLACEMENTS } from "@fleetward/shared/api/placement";
import { RESOURCE_BINDINGS } from "@fleetward/shared/api/resource-binding";
import { sameJson } from "@fleetward/shared/data/json";
import { sortedBy } from "@fleetward/shared/data/order";
import { messageOf } from "@fleetward/shared/errors";
import { hasStatus } from "@fleetward/shared/kube/api-error";
import { nameKey, type KubeObject, type Resource } from "@fleetward/shared/kube/resource";
import { systemClock } from "@fleetward/shared/runtime/clock";
import { createLog } from "@fleetward/shared/runtime/log";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { pause } from "@fleetward/shared/runtime/wait";
import { WatchCache } from "@fleetward/shared/runtime/watch-cache";
import { doubtAbout, type HubAgent } from "../cluster/agent-state.ts";
import type { GlobalFlags } from "../cluster/flags.ts";
import { AgentProbe, unknownAgent } from "../cluster/lease.ts";
import { asKnown } from "../members/list.ts";
import { memberEntry, overrideEntry, placementEntries } from "./entries.ts";
import type { Access, Entry, HubEntry, Notice } from "./model.ts";

/** Every user may get the Lease, but not watch it. */
const POLL_MS = 1000;
/** The page shows ages, which grow although nothing changes. */
const AGE_MS = 10_000;

type Watched = Pick<WatchCache, "synced" | "failure"> & { resource: { kind: string; namespaced: boolean } };

function accessTo({ synced, failure }: Watched): Access {
  if (failure !== undefined) return hasStatus(failure, 403) ? "forbidden" : "failing";
  return synced ? "read" : "loading";
}

/** What was read before a failure still shows, but not what the user has lost the right to. */
function shows(cache: Watched | undefined): boolean {
  return cache !== undefined && cache.synced && accessTo(cache) !== "forbidden";
}

function objectsOf<T extends KubeObject>(cache: WatchCache<T> | undefined): T[] {
  return cache && shows(cache) ? sortedBy(cache.values(), ({ metadata }) => nameKey(metadata)) : [];
}

/** Follows the hub agent. Gives a function that tells what is known of it, or undefined before the first answer. */
function watchAgent(kube: Kube, signal: AbortSignal, changed: () => void): () => HubAgent | undefined {
  const probe = new AgentProbe(kube);
  let agent: HubAgent | undefined;
  async function follow(): Promise<void> {
    for (let told = 0; !signal.aborted; await pause(systemClock, POLL_MS, signal)) {
      const before = agent;
      agent = await probe.look().catch((error: unknown) => unknownAgent(messageOf(error)));
      if (sameJson({ ...before, now: 0 }, { ...agent, now: 0 }) && systemClock.now() - told < AGE_MS)
        continue;
      told = systemClock.now();
      changed();
    }
  }
  void follow();
  return () => agent;
}

function agentNotice(agent: HubAgent): Notice | undefined {
  const doubt = doubtAbout("placements", agent);
  if (doubt === undefined) return undefined;
  if (agent.state !== "absent")
    return { tone: "away", title: "What members run is unknown", detail: `For now, ${doubt}.` };
  return {
    tone: "bad",
    title: "The hub agent is not running",
    detail:
      "Workloads keep running, but no change is delivered and no status is updated. Run `fleetward doctor`.",
  };
}

function accessNotices(caches: Watched[], namespace: string | undefined): Notice[] {
  const notices: Notice[] = [];
  const failing = caches.find((cache) => accessTo(cache) === "failing");
  if (failing) {
    const detail = `This page shows every state as unknown until it can, and keeps trying. The watch of ${failing.resource.kind}s failed: ${messageOf(failing.failure)}`;
    notices.push({ tone: "bad", title: "Cannot read the hub", detail });
  }
  const refused = caches.filter((cache) => accessTo(cache) === "forbidden").map(({ resource }) => resource);
  if (refused.length > 0) {
    const narrow = namespace === undefined && refused.some(({ namespaced }) => namespaced);
    notices.push({
      tone: "waiting",
      title: `You may not list and watch ${refused.map(({ kind }) => `${kind}s`).join(", ")}`,
      detail: narrow
        ? "If your rights cover one namespace, run `fleetward dashboard -n NAMESPACE`."
        : "They are left out of this page. A cluster admin can give you that right.",
    });
  }
  return notices;
}

/** Follows the hub, or one namespace of it. Gives a function that tells what the page should show now. */
export function watchHub(
  kube: Kube,
  flags: GlobalFlags,
  signal: AbortSignal,
  changed: () => void,
): () => Map<string, Entry> {
  const { namespace } = flags;
  // The page reports what fails.
  const log = createLog("dashboard", "silent");
  const options = { clock: systemClock, namespace, signal, log, onState: changed };
  const watch = <T extends KubeObject>(resource: Resource<T>): WatchCache<T> => {
    const cache = new WatchCache(kube, resource, options);
    cache.onChange(changed);
    return cache;
  };
  const members = watch(MEMBER_CLUSTERS);
  const placements = watch(PLACEMENTS);
  const bindings = watch(RESOURCE_BINDINGS);
  const overrides = watch(OVERRIDES);
  const clusterPlacements = namespace ? undefined : watch(CLUSTER_PLACEMENTS);
  const clusterOverrides = namespace ? undefined : watch(CLUSTER_OVERRIDES);
  const caches = [members, placements, clusterPlacements, bindings, overrides, clusterOverrides].filter(
    (cache) => cache !== undefined,
  );

  const lastLook = watchAgent(kube, signal, changed);

  return () => {
    const seen = lastLook();
    const failing = caches.some((cache) => accessTo(cache) === "failing");
    // While a watch fails, the cached statuses may be old even though an agent runs.
    const agent = seen && !failing ? seen : unknownAgent("the hub cannot be read", seen?.now);
    const notice = seen && !(failing && seen.state !== "absent") ? agentNotice(seen) : undefined;
    const hub: HubEntry = {
      type: "hub",
      server: kube.transport.origin,
      namespace,
      members: accessTo(members),
      placements: accessTo(placements),
      loading: !seen || caches.some((cache) => accessTo(cache) === "loading"),
      stale: doubtAbout("placements", agent) !== undefined,
      notices: [...accessNotices(caches, namespace), ...(notice ? [notice] : [])],
    };
    // Without its placement, a binding would pass for the remains of a deleted one.
    const bound = objectsOf(bindings).filter(({ spec }) =>
      shows(spec.placement.kind === PLACEMENTS.kind ? placements : clusterPlacements),
    );
    const all = [...objectsOf(placements), ...objectsOf(clusterPlacements)];
    const placed = placementEntries(
      all,
      bound,
      shows(members) ? objectsOf(members) : undefined,
      agent,
      flags,
    );
    const overriding = [...objectsOf(overrides), ...objectsOf(clusterOverrides)].map((one) =>
      overrideEntry(one, all),
    );
    const entries = new Map<string, Entry>([["hub", hub]]);
    for (const entry of objectsOf(members).map((member) => memberEntry(asKnown(member, agent), agent.now)))
      entries.set(`Member ${entry.name}`, entry);
    for (const entry of [...placed, ...overriding]) entries.set(entry.title, entry);
    return entries;
  };
}
