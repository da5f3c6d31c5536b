import { ANNOTATION, API_VERSION } from "@fleetward/shared/api/names";
import type { JsonRecord } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { configMap, deployment, object, secret, service, withMetadata } from "../harness/objects.ts";
import {
  KEPT,
  PLACEMENTS,
  SLOTS,
  SOLE,
  type OverrideWish,
  type PlacementWish,
  type Slot,
  type World,
} from "./world.ts";

/** The object of a slot, with the value in a field that suits its kind. */
export function valued({ namespace, name, kind }: Slot, value: number): KubeObject {
  if (kind === "ConfigMap") return configMap(namespace, name, { value: String(value) });
  if (kind === "Secret") return secret(namespace, name, { value: String(value) });
  if (kind === "Service") return service(namespace, name, { selector: { app: `v${value}` } });
  // These members have no nodes, and work does not leave one until it is healthy on the next.
  const web = deployment(namespace, name, `shop:${value}`);
  return { ...web, spec: { ...(web.spec as JsonRecord), replicas: 0 } };
}

export function coloured(base: KubeObject, colours: string[]): KubeObject {
  return withMetadata(base, { labels: Object.fromEntries(colours.map((colour) => [colour, "yes"])) });
}

function source(slot: Slot, { value, colours }: World["objects"][string]): KubeObject {
  const base = coloured(valued(slot, value), colours);
  return slot.name === KEPT ? withMetadata(base, { annotations: { [ANNOTATION.keep]: "true" } }) : base;
}

function placement(key: string, { colour, clusters, rollout }: PlacementWish): KubeObject {
  const namespace = PLACEMENTS[key]!;
  const namespaced = key.includes("/");
  const kinds = new Set(SLOTS.filter((slot) => slot.namespace === namespace).map(({ kind }) => kind));
  const labelSelector = { matchLabels: { [colour]: "yes" } };
  const stages = [{ name: "canary", clusters: { names: ["member-1"] } }, { name: "rest" }];
  const spec: JsonRecord = {
    resources: [...kinds].map((kind) => ({ kind, labelSelector, ...(!namespaced && { namespace }) })),
    clusters: "names" in clusters ? clusters : { labelSelector: { matchLabels: clusters } },
    ...(rollout && { rollout: { stages, timeout: "1h" } }),
    // What a leave released goes back only to the placement that had it, and here another may want it next.
    ...(!SOLE.includes(key) && { apply: { existing: "Adopt" } }),
  };
  return object(API_VERSION, namespaced ? "Placement" : "ClusterPlacement", key, { spec });
}

function override(key: string, { member, value, omit }: OverrideWish): KubeObject {
  const clusters = { names: [member] };
  const entries: JsonRecord[] = [{ clusters, labels: { tuned: `{{cluster.name}}-${value}` } }];
  if (omit) entries.push({ clusters, target: { kind: "ConfigMap", name: "two" }, omit });
  return object(API_VERSION, "Override", key, { spec: { placement: key.split("/")[1], entries } });
}

/** Everything that the user keeps on the hub, by kind and name. */
export function hubObjects(world: World): Map<string, KubeObject> {
  const all = [
    ...SLOTS.flatMap((slot) => (world.objects[slot.id] ? source(slot, world.objects[slot.id]!) : [])),
    ...Object.entries(world.overrides).map(([key, wish]) => override(key, wish)),
    ...Object.entries(world.placements).map(([key, wish]) => placement(key, wish)),
  ];
  return new Map(all.map((item) => [`${item.kind} ${item.metadata.namespace}/${item.metadata.name}`, item]));
}

/** What a member's copy must contain. */
export function copyOn(world: World, member: string, slot: Slot): KubeObject {
  const copy = source(slot, world.objects[slot.id]!);
  const tuning = world.overrides[`${slot.namespace}/app`];
  if (tuning?.member !== member) return copy;
  return withMetadata(copy, { labels: { ...copy.metadata.labels, tuned: `${member}-${tuning.value}` } });
}
