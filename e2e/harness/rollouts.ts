import { approvalBy } from "@fleetward/shared/api/approvals";
import type { Placement } from "@fleetward/shared/api/placement";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { RolloutStatus } from "@fleetward/shared/api/rollout";
import type { JsonRecord } from "@fleetward/shared/data/json";
import { ownUsername } from "@fleetward/shared/kube/cluster-facts";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { expect } from "vitest";
import { hub, type Site } from "./fleet.ts";
import { bindingOf, configMap, placement } from "./objects.ts";
import { naming } from "./reports.ts";
import { eventually } from "./waiting.ts";

/** The Placement `app`: the ConfigMaps and Deployments, on member-1 in stage `canary` and then on member-2 in `rest`. */
export function staged(
  ns: string,
  { canary = {}, rest = {}, ...rollout }: Stages = {},
  spec: JsonRecord = {},
): KubeObject {
  const stages = [
    { name: "canary", clusters: { names: ["member-1"] }, ...canary },
    { name: "rest", ...rest },
  ];
  return placement(ns, {
    resources: [{ kind: "ConfigMap" }, { kind: "Deployment" }],
    clusters: { names: ["member-?"] },
    rollout: { stages, ...rollout },
    ...spec,
  });
}

type Stages = JsonRecord & { canary?: JsonRecord; rest?: JsonRecord };

/** The ConfigMap `settings` with this value. It also serves as the fields to expect. */
export function version(ns: string, value: number | string): KubeObject {
  return configMap(ns, "settings", { value: String(value) });
}

export async function valueOn(site: Site, ns: string): Promise<unknown> {
  return ((await site.find(configMap(ns)))?.data as JsonRecord | undefined)?.value;
}

export async function rolloutOf(app: KubeObject): Promise<RolloutStatus | undefined> {
  return ((await hub.get(app)) as Placement).status?.rollout;
}

/** Waits until `status.rollout` has these fields. */
export function rollsTo(app: KubeObject, fields: Partial<RolloutStatus>): Promise<RolloutStatus> {
  return eventually(async () => {
    const rollout = await rolloutOf(app);
    expect(rollout, JSON.stringify(rollout)).toMatchObject(fields);
    expect(rollout).not.toHaveProperty("settling");
    return rollout!;
  });
}

export function completes(app: KubeObject, revision: number): Promise<RolloutStatus> {
  return rollsTo(app, { phase: "Complete", revision });
}

export function awaitsApproval(app: KubeObject, revision: number): Promise<RolloutStatus> {
  return rollsTo(app, { phase: "WaitingForApproval", revision });
}

export async function annotate(app: KubeObject, annotations: JsonRecord): Promise<void> {
  await hub.patch(app, { metadata: { annotations } });
}

/** Approves as the command does, without the cost of starting it. */
export async function letThrough(app: KubeObject, revision: number): Promise<void> {
  const { approval } = await awaitsApproval(app, revision);
  await annotate(app, approvalBy(await ownUsername(hub.client), "Stage", approval!));
}

export async function pinOf(app: KubeObject, { name }: { name: string }): Promise<string | undefined> {
  return ((await hub.get(bindingOf(app, name))) as ResourceBinding).spec.revision;
}

export function rolloutCommand(
  verb: string,
  app: KubeObject,
  ...flags: string[]
): ReturnType<Site["tryCli"]> {
  return hub.tryCli("rollout", verb, ...naming(app), ...flags);
}

/** Gives a function that lists when, from now on, a member's agent wrote to objects of the namespace. */
export function recordWriteTimes(site: Site, ns: string): () => number[] {
  const writes = site.recordWrites();
  return () =>
    writes().flatMap(({ uri, dryRun, time }) =>
      !dryRun && uri.includes(`/namespaces/${ns}/`) ? Date.parse(time) : [],
    );
}
