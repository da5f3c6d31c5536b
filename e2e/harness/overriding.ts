import { API_VERSION } from "@fleetward/shared/api/names";
import type { JsonRecord } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { expect, onTestFinished } from "vitest";
import { hub, type Site } from "./fleet.ts";
import { memberCluster, object, placement, selecting } from "./objects.ts";

/** An Override of the Placement `app`, unless `of` names another. */
export function override(ns: string, entries: JsonRecord[], name = "tuning", of = "app"): KubeObject {
  return object(API_VERSION, "Override", `${ns}/${name}`, { spec: { placement: of, entries } });
}

export function clusterOverride(name: string, of: string, entries: JsonRecord[]): KubeObject {
  return object(API_VERSION, "ClusterOverride", name, { spec: { placement: of, entries } });
}

/** A ClusterOverride that selects placements. */
export function fleetRule(name: string, placements: JsonRecord, entries: JsonRecord[]): KubeObject {
  return object(API_VERSION, "ClusterOverride", name, { spec: { placements, entries } });
}

/** Applies such a rule until the test ends, since it could reach other tests' placements. Concurrent tests pass their own hook. */
export async function impose(rule: KubeObject, atEnd = onTestFinished): Promise<KubeObject> {
  atEnd(() => hub.delete(rule));
  await hub.apply(rule);
  return rule;
}

/** The Placement `app`, with these objects on both members. */
export function onBoth(ns: string, ...objects: KubeObject[]): KubeObject {
  return placement(ns, { resources: selecting(...objects), clusters: { names: ["member-?"] } });
}

/** The `clusters` of an entry for one member. */
export function only({ name }: Site): JsonRecord {
  return { names: [name] };
}

/** Sets a member's labels and variables. Null removes one. Tests that run together need keys of their own. */
export async function describeMember(
  { name }: Site,
  { labels = {}, variables = {} }: { labels?: JsonRecord; variables?: JsonRecord },
): Promise<void> {
  await hub.patch(memberCluster(name), { metadata: { labels }, spec: { variables } });
}

/** Matches a Deployment whose pod has these fields. */
export function withPod(spec: object): object {
  return { spec: { template: { spec } } };
}

/** Waits until an override's status lists exactly these problems or warnings, in any order. */
export async function lists(
  tuning: KubeObject,
  list: "problems" | "warnings",
  ...items: object[]
): Promise<KubeObject> {
  const wanted = expect.arrayContaining(items.map((item) => expect.objectContaining(item)));
  const live = await hub.sees(tuning, { status: { [list]: wanted } });
  expect((live.status as JsonRecord)[list]).toHaveLength(items.length);
  return live;
}
