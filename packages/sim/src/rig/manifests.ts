// The wishes as Kubernetes objects, and members' objects as the referee sees them.
import { API_VERSION, LABEL } from "@fleetward/shared/api/names";
import { numberAt, stringAt, type JsonRecord } from "@fleetward/shared/data/json";
import { packManifests } from "@fleetward/shared/envelope/pack";
import { nameKey, parseNameKey, type KubeObject, type Resource } from "@fleetward/shared/kube/resource";
import { collectionOf } from "../api/kinds.ts";
import type { Store } from "../api/store.ts";
import { REGISTRY } from "../world/charts.ts";
import type { Copy } from "../reference/referee.ts";
import {
  CANARY,
  CHARTED,
  HOME,
  KINDS,
  namespaceOf,
  OBJECTS,
  planOf,
  PLACEMENT_NAMES,
  PRIVATE,
  REPLICAS,
  type PlacementName,
  type Source,
  type Wishes,
} from "../reference/wishes.ts";

/** In every Secret of the user's, and so in no log or status. */
export const PASSWORD = "hunter2-do-not-show";
export const NAMESPACES = [...new Set(OBJECTS.map(namespaceOf))];
const VERSION = "example.com/version";

export function resourceOf({ apiVersion, kind, metadata }: KubeObject): Resource {
  return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: metadata.namespace !== undefined };
}

function object(apiVersion: string, kind: string, id: string, fields: JsonRecord = {}): KubeObject {
  return { apiVersion, kind, metadata: parseNameKey(id), ...fields };
}

/** An object with only what names it. */
export function stubOf(id: string): KubeObject {
  return object(KINDS[id] === "Deployment" ? "apps/v1" : "v1", KINDS[id] ?? "", id);
}

function contentOf(id: string, { version, isBroken }: Source): JsonRecord {
  const labels = { app: "web" };
  const containers = [{ name: "main", image: `${isBroken ? "broken" : "shop"}:${version}` }];
  const contents: Record<string, JsonRecord> = {
    ConfigMap: { data: { value: String(version) } },
    Secret: { data: { password: btoa(PASSWORD), value: btoa(String(version)) } },
    Deployment: {
      spec: {
        replicas: REPLICAS,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers } },
      },
    },
    PersistentVolumeClaim: {
      spec: {
        storageClassName: "late",
        accessModes: ["ReadWriteOnce"],
        resources: { requests: { storage: "1Gi" } },
      },
    },
  };
  return contents[KINDS[id] ?? ""] ?? {};
}

function sourceOf(id: string, source: Source): KubeObject {
  const stub = stubOf(id);
  const marks = { labels: { team: source.team }, annotations: { [VERSION]: String(source.version) } };
  return { ...stub, metadata: { ...stub.metadata, ...marks }, ...contentOf(id, source) };
}

export function copyOf({ metadata, spec, data }: KubeObject): Copy {
  return {
    version: Number(metadata.annotations?.[VERSION]),
    team: metadata.labels?.team,
    isBroken: JSON.stringify(spec ?? "").includes("broken"),
    isManaged: metadata.labels?.[LABEL.managed] !== undefined,
    replicas: numberAt(spec, "replicas"),
    tuning: Number(metadata.labels?.tuning) || undefined,
    generated: stringAt(data, "generated"),
  };
}

export function find(store: Store, stub: KubeObject): KubeObject | undefined {
  return store.get(collectionOf(resourceOf(stub)), stub.metadata);
}

/** `right` is a ClusterPlacement. */
export function placementStub(name: PlacementName): KubeObject {
  return name === "right"
    ? object(API_VERSION, "ClusterPlacement", name)
    : object(API_VERSION, "Placement", `${planOf(name).namespace}/${name}`);
}

const FAILOVER = { after: "10s", unhealthyFor: "6s" };

const SPECS: Record<PlacementName, JsonRecord> = {
  shop: { overrides: ["omission"] },
  packed: {},
  charted: {},
  staged: {
    rollout: {
      timeout: "2m",
      stages: [
        { name: "canary", clusters: { names: [CANARY] }, soak: "2s" },
        { name: "rest", approval: true },
      ],
    },
  },
  roaming: { failover: FAILOVER, replicas: { mode: "Weighted" } },
  homing: { failover: FAILOVER },
  // What a leave released goes back only to the placement that had it, and here the other may want it next.
  left: { apply: { existing: "Adopt" } },
  right: { apply: { existing: "Adopt" } },
};

function placementOf(name: PlacementName, typo: string | undefined): KubeObject {
  const { namespace, byTier, count } = planOf(name);
  const word = typo === "resources" ? `${name}x` : name;
  const kinds = new Set(
    OBJECTS.filter((id) => namespaceOf(id) === namespace).map((id) =>
      CHARTED.includes(id) ? "Chart" : KINDS[id],
    ),
  );
  const selector = { labelSelector: { matchLabels: { team: word } }, ...(name === "right" && { namespace }) };
  const resources =
    name === "packed"
      ? [{ kind: "ConfigMap", name: word }]
      : [...kinds].map((kind) => ({ kind, ...selector }));
  // A typo adds no field. A backup tool would come to own that, and the user's next apply would not remove it.
  const slip = typo === "clusters" ? "x" : "";
  const clusters = byTier
    ? { labelSelector: { matchLabels: { tier: `prod${slip}` } } }
    : { names: [`*${slip}`] };
  const preferred = name === "homing" ? { names: [HOME], returnAfter: "8s" } : undefined;
  return {
    ...placementStub(name),
    spec: { resources, clusters: { ...clusters, count, preferred }, ...SPECS[name] },
  };
}

/** The Chart of a namespace, and the Secret that its values come from. */
function chartIn(namespace: string, { objects, isChartBroken }: Wishes): KubeObject[] {
  const ids = CHARTED.filter((id) => namespaceOf(id) === namespace);
  const printed = ids.map((id) => {
    const source = objects[id] && sourceOf(id, objects[id]);
    const data = { ...(source?.data as JsonRecord), password: "$PASSWORD", generated: "$GENERATED" };
    return [parseNameKey(id).name, source?.kind === "Secret" ? { ...source, data } : (source ?? false)];
  });
  const spec = {
    source: { oci: `${REGISTRY}/${namespace}`, version: `1.0.${objects[ids[0] ?? ""]?.version}` },
    valuesFrom: [{ kind: "Secret", name: "values", key: "password", path: "password" }],
    values: {
      objects: Object.fromEntries(printed) as JsonRecord,
      fail: isChartBroken && namespace === "charted",
    },
  };
  return [
    object("v1", "Secret", `${namespace}/values`, { data: { password: btoa(PASSWORD) } }),
    {
      apiVersion: API_VERSION,
      kind: "Chart",
      metadata: { name: "app", namespace, labels: { team: namespace } },
      spec,
    },
  ];
}

/** Values that differ by member. */
function chartTuning({ tuning }: Wishes): KubeObject[] {
  const entries = [{ values: { labels: { tuning: String(tuning), on: "{{cluster.name}}" } } }];
  const spec = { placement: "charted", entries };
  return tuning === undefined ? [] : [object(API_VERSION, "Override", "charted/tuning", { spec })];
}

function overridesOf({ omission, tuning }: Wishes): KubeObject[] {
  const override = (name: string, entries: JsonRecord[]): KubeObject =>
    object(API_VERSION, "Override", `shop/${name}`, { spec: { placement: "shop", entries } });
  const target = { kind: "Secret", name: parseNameKey(PRIVATE).name + (omission === "mistyped" ? "x" : "") };
  const omitting = [
    { target, omit: true },
    { target, clusters: { names: [CANARY] }, omit: false },
  ];
  return [
    ...(omission === "deleted" ? [] : [override("omission", omitting)]),
    ...(tuning === undefined
      ? []
      : [override("tuning", [{ labels: { tuning: String(tuning), on: "{{cluster.name}}" } }])]),
  ];
}

/** All that the user keeps on the hub, in the order in which to write it. */
export function hubObjects(wishes: Wishes): Map<string, KubeObject> {
  const sources = OBJECTS.flatMap((id) =>
    wishes.objects[id] && !CHARTED.includes(id) ? sourceOf(id, wishes.objects[id]) : [],
  );
  const { packed = [], loose = [] } = Object.groupBy(sources, ({ metadata }) =>
    metadata.namespace === "packed" ? "packed" : "loose",
  );
  const all = [
    ...loose,
    ...packManifests(
      { name: "packed", namespace: "packed" },
      packed.map((one) => ({ object: one, where: () => "" })),
    ),
    ...["charted", "staged"].flatMap((namespace) => chartIn(namespace, wishes)),
    ...chartTuning(wishes),
    ...overridesOf(wishes),
    ...PLACEMENT_NAMES.flatMap((name) =>
      wishes.placements[name] ? placementOf(name, wishes.placements[name].typo) : [],
    ),
  ];
  return new Map(all.map((one) => [`${one.kind} ${nameKey(one.metadata)}`, one]));
}
