import { API_VERSION, HUB_NAMESPACE } from "@fleetward/shared/api/names";
import type { JsonRecord } from "@fleetward/shared/data/json";
import type { KubeObject, Resource } from "@fleetward/shared/kube/resource";

/** Any object. `id` is `namespace/name`, or `name` for one that is cluster-wide. */
export function object(apiVersion: string, kind: string, id: string, fields: JsonRecord = {}): KubeObject {
  const [name = "", namespace] = id.split("/").reverse();
  return { apiVersion, kind, metadata: { name, ...(namespace && { namespace }) }, ...fields };
}

export function resourceOf<T extends KubeObject>({ apiVersion, kind, metadata }: T): Resource<T> {
  const plural = `${kind.toLowerCase().replace(/s$/, "se").replace(/y$/, "ie")}s`;
  return { apiVersion, kind, plural, namespaced: metadata.namespace !== undefined };
}

export function withMetadata(base: KubeObject, metadata: Partial<KubeObject["metadata"]>): KubeObject {
  return { ...base, metadata: { ...base.metadata, ...metadata } };
}

export function namespace(name: string): KubeObject {
  return object("v1", "Namespace", name);
}

export function configMap(ns: string, name = "settings", data: JsonRecord = { value: "1" }): KubeObject {
  return object("v1", "ConfigMap", `${ns}/${name}`, { data });
}

export function secret(ns: string, name: string, values: Record<string, string> = {}): KubeObject {
  const data = Object.fromEntries(Object.entries(values).map(([key, text]) => [key, btoa(text)]));
  return object("v1", "Secret", `${ns}/${name}`, { data });
}

export function serviceAccount(ns: string, name: string): KubeObject {
  return object("v1", "ServiceAccount", `${ns}/${name}`);
}

export function clusterRoleBinding(role: string, ns: string, account: string): KubeObject {
  return object("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", `${ns}-${account}`, {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: role },
    subjects: [{ kind: "ServiceAccount", namespace: ns, name: account }],
  });
}

export function service(ns: string, name = "web", spec: JsonRecord = {}): KubeObject {
  return object("v1", "Service", `${ns}/${name}`, {
    spec: { selector: { app: name }, ports: [{ port: 80 }], ...spec },
  });
}

/** An image whose name contains `broken` never becomes Ready on the simulated nodes. */
export function deployment(ns: string, name = "web", image = "shop:1", podSpec: JsonRecord = {}): KubeObject {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name: "main", image }], ...podSpec } };
  return object("apps/v1", "Deployment", `${ns}/${name}`, {
    spec: { replicas: 1, selector: { matchLabels: labels }, template },
  });
}

/** The CRD of a namespaced kind Widget, whose `spec` takes anything unless a schema is given. */
export function widgetCrd(group: string, spec?: JsonRecord): KubeObject {
  const properties = { spec: spec ?? { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const schema = { openAPIV3Schema: { type: "object", properties } };
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `widgets.${group}`, {
    spec: {
      group,
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions: [{ name: "v1", served: true, storage: true, schema }],
    },
  });
}

/** Claims v1 of a group. Its Service does not exist, so the API server has nothing to dial. */
export function deadApiService(group: string): KubeObject {
  const spec = { group, version: "v1", groupPriorityMinimum: 100, versionPriority: 100 };
  return object("apiregistration.k8s.io/v1", "APIService", `v1.${group}`, {
    spec: { ...spec, service: { namespace: "default", name: "absent" } },
  });
}

/** Every ConfigMap of the namespace on member-1, unless `spec` says otherwise. */
export function placement(ns: string, spec: JsonRecord = {}, name = "app"): KubeObject {
  return object(API_VERSION, "Placement", `${ns}/${name}`, {
    spec: { resources: [{ kind: "ConfigMap" }], clusters: { names: ["member-1"] }, ...spec },
  });
}

/** Name it after the test's namespace, and it is deleted when the test ends. */
export function clusterPlacement(name: string, spec: JsonRecord): KubeObject {
  return object(API_VERSION, "ClusterPlacement", name, {
    spec: { clusters: { names: ["member-1"] }, ...spec },
  });
}

/** The `resources` that select exactly these objects. */
export function selecting(...objects: KubeObject[]): JsonRecord[] {
  return objects.map(({ apiVersion, kind, metadata: { name } }) => ({ apiVersion, kind, name }));
}

export function bindingOf({ metadata }: KubeObject, member = "member-1"): KubeObject {
  return object(
    API_VERSION,
    "ResourceBinding",
    `${metadata.namespace ?? HUB_NAMESPACE}/${metadata.name}.${member}`,
  );
}

export function appliedBindingOf({ metadata: { namespace: ns, name } }: KubeObject): KubeObject {
  return object(API_VERSION, "AppliedBinding", ns ? `${ns}.${name}` : name);
}

/** A MemberCluster as it would be in Git. */
export function declaration(
  name: string,
  labels: Record<string, string> = {},
  spec?: JsonRecord,
): KubeObject {
  return withMetadata(object(API_VERSION, "MemberCluster", name, spec && { spec }), { labels });
}

export function memberCluster(name: string): KubeObject {
  return object(API_VERSION, "MemberCluster", name);
}

export function guard(name: string): [policy: KubeObject, binding: KubeObject] {
  const apiVersion = "admissionregistration.k8s.io/v1";
  return [
    object(apiVersion, "ValidatingAdmissionPolicy", name),
    object(apiVersion, "ValidatingAdmissionPolicyBinding", name),
  ];
}

export const HUB_GUARDS = [
  "managed",
  "templates",
  "readers",
  "suspensions",
  "envelopes",
  "placements",
  "overrides",
  "charts",
  "values",
  "approvals",
].flatMap((name) => guard(`fleetward-hub-${name}`));
export const MEMBER_GUARD = guard("fleetward-member-managed");
export const MEMBER_GUARDS = [...MEMBER_GUARD, ...guard("fleetward-member-uninstall")];

/** A ConfigMap envelope with one manifest under each key. */
export function envelopeOf(ns: string, name: string, ...contents: KubeObject[]): KubeObject {
  const data = Object.fromEntries(contents.map((item, i) => [`${i}.json`, JSON.stringify(item)]));
  return withMetadata(configMap(ns, name, data), { labels: { "fleetward.dev/envelope": "true" } });
}

/** A Deployment whose pods read these ConfigMaps. */
export function deploymentUsing(ns: string, name: string, ...configMaps: string[]): KubeObject {
  const volumes = configMaps.map((used) => ({ name: used, configMap: { name: used } }));
  return deployment(ns, name, "shop:1", { volumes });
}
