import type { Placement } from "@fleetward/shared/api/placement";
import type { JsonRecord } from "@fleetward/shared/data/json";
import { Catalog } from "@fleetward/shared/kube/discovery";
import { kindKey, objectKey } from "@fleetward/shared/kube/object-key";
import { nameKey, type KubeObject, type Resource } from "@fleetward/shared/kube/resource";
import { VirtualClock } from "@fleetward/shared/testing/virtual-clock";
import { Selection } from "./selection.ts";
import { toSource, type Source } from "./source.ts";
import type { KindView } from "./sources.ts";
import { envelopeDigest, placementDigest } from "./unchecked.ts";

export const RBAC = "rbac.authorization.k8s.io/v1";
export const BOX = "/ConfigMap/shop/box";

const catalog = new Catalog(
  [
    ...["ConfigMap", "Secret", "ServiceAccount"].map((kind) => ({ apiVersion: "v1", kind })),
    { apiVersion: "apps/v1", kind: "Deployment" },
    ...["Role", "ClusterRole"].map((kind) => ({ apiVersion: RBAC, kind })),
  ].map((one) => ({
    ...one,
    namespaced: one.kind !== "ClusterRole",
    plural: one.kind,
    verbs: ["list", "watch"],
    subresources: [],
    aliases: [],
  })),
  [],
);

export function object(
  apiVersion: string,
  kind: string,
  name: string,
  rest: Partial<KubeObject> | { metadata: JsonRecord } = {},
): KubeObject {
  return { apiVersion, kind, ...rest, metadata: { name, namespace: "shop", ...rest.metadata } };
}

export function web(podSpec: JsonRecord): KubeObject {
  return object("apps/v1", "Deployment", "web", {
    spec: { template: { spec: { containers: [], ...podSpec } } },
  });
}

export function envelope(...objects: KubeObject[]): KubeObject {
  return {
    ...object("v1", "ConfigMap", "box", { metadata: { labels: { "fleetward.dev/envelope": "true" } } }),
    data: { all: objects.map((one) => JSON.stringify(one)).join("\n---\n") },
  };
}

interface Selected {
  selection: Selection;
  placement: Placement;
  evaluate: (next: Placement) => void;
  /** Gives the namespace the templates label. */
  label: () => void;
  keys: () => string[];
  reasons: () => string[];
  put: (one: KubeObject) => Promise<void>;
  remove: (one: KubeObject) => Promise<void>;
}

/** A selection over objects that the test hands it. `earlier` envelopes, and with `asBefore` the placement, predate the guards. */
export async function select(
  resources: Placement["spec"]["resources"],
  objects: KubeObject[],
  { namespace = "shop", earlier = [], asBefore = false, labelled = true, sliceMs = Infinity, ...spec } = {},
): Promise<Selected> {
  const clock = new VirtualClock({ sliceMs });
  const stored = new Map(objects.map((one) => [objectKey(one), toSource(one, () => true)]));
  const ignore = (): void => undefined;
  function subscribe(resource: Resource): KindView {
    const sources = (): Source[] => [...stored.values()].filter((one) => kindKey(one) === kindKey(resource));
    const get: KindView["get"] = (key) => sources().find(({ metadata }) => nameKey(metadata) === key);
    return {
      resource,
      synced: true,
      failure: undefined,
      keepsFailing: false,
      sources,
      get,
      dropUnwanted: ignore,
    };
  }
  const placement = {
    metadata: { name: "p", namespace: namespace || undefined, generation: 1 },
    spec: { resources, ...spec },
  } as Placement;
  const selection = new Selection(placement, {
    hubNamespace: "hub",
    tenantKinds: [],
    unchecked: new Set([...earlier.map(envelopeDigest), ...(asBefore ? [placementDigest(placement)] : [])]),
    sources: { subscribe, unsubscribe: ignore },
    slicer: clock.slicer,
    now: () => 0,
    catalog: () => catalog,
    recipients: () => new Map(),
    reevaluate: ignore,
    changed: ignore,
    failed: (_key, error) => {
      throw error;
    },
  });
  function evaluate(next: Placement): void {
    if (selection.follow(next)) selection.review(labelled);
  }
  async function settle(): Promise<void> {
    for (; !selection.evaluated; await new Promise<void>((resolve) => clock.nextTurn(resolve)))
      if (selection.manifests.isWhole) evaluate(placement);
  }
  function change(one: KubeObject, after: Source | undefined): Promise<void> {
    const before = stored.get(objectKey(one));
    if (after) stored.set(objectKey(one), after);
    else stored.delete(objectKey(one));
    selection.changed({ key: nameKey(one.metadata), before, after, deleted: after ? undefined : one });
    return settle();
  }
  await settle();
  return {
    selection,
    placement,
    evaluate,
    label: () => {
      labelled = true;
      evaluate(placement);
    },
    keys: () => [...selection.manifests.keys()].sort(),
    reasons: () => selection.problems().map(({ reason }) => reason),
    put: (one) =>
      change(
        one,
        toSource(one, () => true),
      ),
    remove: (one) => change(one, undefined),
  };
}
