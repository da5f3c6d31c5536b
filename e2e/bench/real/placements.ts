// Many small placements, which is what real fleets hold.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { conditionHolds } from "@fleetward/shared/api/conditions";
import { CONDITION, LABEL } from "@fleetward/shared/api/names";
import { PLACEMENTS, type Placement } from "@fleetward/shared/api/placement";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import {
  configMap,
  deployment,
  namespace,
  placement,
  resourceOf,
  service,
  withMetadata,
} from "../../harness/objects.ts";
import { median, ratioRow, timed, type Row } from "../rows.ts";
import { Arrivals } from "./arrivals.ts";
import { cpuMs, withRig, type Rig, type Site } from "./rig.ts";
import { payload, range } from "./workspace.ts";

const [RUNS, APPS, AT_A_TIME] = [3, 100, 16];
/** The clusters count as at rest once their API servers use less than this share of a core. */
const RESTING_LOAD = 0.25;

function contentsOf(ns: string): KubeObject[] {
  return [deployment(ns), service(ns), configMap(ns, "web", { value: payload() })];
}

function onHub(ns: string): KubeObject[] {
  return [withMetadata(namespace(ns), { labels: { [LABEL.templates]: "true" } }), ...contentsOf(ns)];
}

function newNamespaces(): string[] {
  const stem = `bench-${randomBytes(4).toString("hex")}`;
  return range(0, APPS).map((n) => `${stem}-${n}`);
}

function writeApps(
  { client }: Site,
  names: string[],
  objectsOf: (ns: string) => KubeObject[],
): Promise<void> {
  return inParallel(names, AT_A_TIME, async (ns) => {
    for (const object of objectsOf(ns)) await client.apply(resourceOf(object), object, { manager: "bench" });
  });
}

/** Kubernetes' controllers go on after the writes, and must not be billed to the next run. */
async function atRest({ hub, members }: Rig): Promise<void> {
  const used = () =>
    [hub, ...members].reduce((sum, { agent }) => sum + cpuMs(agent.cluster.apiServer.pid), 0);
  for (let before = -Infinity; used() - before > 1000 * RESTING_LOAD; await sleep(1000)) before = used();
}

/** Gives the moment by which every member has every object of these namespaces. */
function arrivalOf(watches: Arrivals[], names: string[]): Promise<unknown> {
  return Promise.all(
    watches.map((watch) => {
      const awaited = new Set(names);
      return watch.next(
        ({ metadata }) => metadata.name === "web" && awaited.delete(metadata.namespace!) && !awaited.size,
      );
    }),
  );
}

async function writeDirectly(rig: Rig, watches: Arrivals[]): Promise<number> {
  const names = newNamespaces();
  await atRest(rig);
  return timed(() =>
    Promise.all([
      arrivalOf(watches, names),
      writeApps(rig.hub, names, onHub),
      ...rig.members.map((site) => writeApps(site, names, (ns) => [namespace(ns), ...contentsOf(ns)])),
    ]),
  );
}

async function writeThroughHub(rig: Rig, watches: Arrivals[], placements: Arrivals) {
  const names = newNamespaces();
  const spec = { resources: contentsOf("").map(({ kind }) => ({ kind })), clusters: { names: ["*"] } };
  const { cluster } = rig.hub.agent;
  await atRest(rig);
  const [before, start, unready] = [cluster.agentWrites().length, performance.now(), new Set(names)];
  const ready = placements.next(
    (one) =>
      conditionHolds(one as Placement, CONDITION.ready) &&
      unready.delete(one.metadata.namespace!) &&
      !unready.size,
  );
  const measured = await timed(() =>
    Promise.all([
      arrivalOf(watches, names),
      writeApps(rig.hub, names, (ns) => [...onHub(ns), placement(ns, spec)]),
    ]),
  );
  const readyMs = (await ready) - start;
  await atRest(rig);
  const writes = cluster
    .agentWrites()
    .slice(before)
    .filter(({ uri }) => !uri.includes("/leases/"));
  return { measured, readyMs, writes: writes.length / APPS };
}

async function measure(rig: Rig): Promise<Row[]> {
  const { hub, members, signal } = rig;
  const watches = await Promise.all(
    members.flatMap(({ client }) =>
      contentsOf("").map((object) => Arrivals.open(client, resourceOf(object), undefined, signal)),
    ),
  );
  const placements = await Arrivals.open(hub.client, PLACEMENTS, undefined, signal);
  const runs = [];
  while (runs.length < RUNS)
    runs.push({
      baseline: await writeDirectly(rig, watches),
      ...(await writeThroughHub(rig, watches, placements)),
    });
  const untilReady = runs.map(({ readyMs, baseline }) => ({ measured: readyMs, baseline }));
  return [
    ratioRow("placements: 100 small ones arrive on both members", "s", runs, 2),
    ratioRow("placements: until all are Ready, against the same writes", "s", untilReady),
    {
      what: "placements: hub agent's writes for each",
      measured: median(runs.map(({ writes }) => writes)).toFixed(1),
    },
  ];
}

export function run(): Promise<Row[]> {
  return withRig(2, measure);
}
