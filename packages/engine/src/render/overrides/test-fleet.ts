import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { API_VERSION } from "@fleetward/shared/api/names";
import type { Override, OverrideEntry } from "@fleetward/shared/api/override";
import type { PlacementSelector } from "@fleetward/shared/api/placement-selector";
import type { JsonRecord } from "@fleetward/shared/data/json";
import { parseNameKey, type KubeObject } from "@fleetward/shared/kube/resource";
import { applyEntries } from "./apply.ts";
import { resolveEntries } from "./resolve.ts";

export function member(name: string, variables: Record<string, string> = {}): MemberCluster {
  return {
    apiVersion: API_VERSION,
    kind: "MemberCluster",
    metadata: { name, labels: { "topology.kubernetes.io/region": "eu" } },
    spec: { clusterId: name, publicKey: name, variables },
  };
}

export function override(entries: OverrideEntry[], key = "shop/sizes"): Override {
  const kind = key.includes("/") ? "Override" : "ClusterOverride";
  return { apiVersion: API_VERSION, kind, metadata: parseNameKey(key), spec: { placement: "shop", entries } };
}

export function selecting(placements: PlacementSelector, entries: OverrideEntry[], name = "fleet"): Override {
  return { ...override(entries, name), spec: { placements, entries } };
}

export function object(apiVersion: string, kind: string, body: JsonRecord = {}): KubeObject {
  return { apiVersion, kind, metadata: { name: "web", namespace: "shop" }, ...body };
}

export function deployment(container: JsonRecord = {}, podSpec: JsonRecord = {}): KubeObject {
  const containers = [{ name: "web", image: "nginx", ...container }];
  return object("apps/v1", "Deployment", { spec: { template: { spec: { containers, ...podSpec } } } });
}

export function render(
  source: KubeObject,
  entries: OverrideEntry[],
  on = member("paris"),
): KubeObject | undefined {
  return applyEntries(source, resolveEntries([override(entries)], on)).object;
}
