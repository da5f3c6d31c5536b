import { LABEL } from "@fleetward/shared/api/names";
import type { JsonRecord } from "@fleetward/shared/data/json";
import { objectPath, type KubeObject } from "@fleetward/shared/kube/resource";
import { expect } from "vitest";
import { Api } from "./api.ts";
import { hub, member1 } from "./fleet.ts";
import { bindingOf, configMap, envelopeOf, resourceOf, withMetadata } from "./objects.ts";
import { naming } from "./reports.ts";
import { eventually } from "./waiting.ts";

/** An envelope named `sealed`, so that these objects take effect on members only. */
export function sealed(ns: string, ...contents: KubeObject[]): KubeObject {
  const labels = { [LABEL.envelope]: "true", [LABEL.clusterWide]: "true" };
  return withMetadata(envelopeOf(ns, "sealed", ...contents), { labels });
}

/** The `resources` of a ClusterPlacement that select exactly these objects. */
export function anywhere(...objects: KubeObject[]): JsonRecord[] {
  return objects.map(({ kind, metadata: { name, namespace } }) => ({ kind, name, namespace }));
}

export function withSpec(base: KubeObject, fields: JsonRecord): KubeObject {
  return { ...base, spec: { ...(base.spec as JsonRecord), ...fields } };
}

/** A service account with every right on member-1, as an operator would have. */
export async function operatorIn(ns: string, name = "operator"): Promise<Api> {
  const operator = new Api(name, await member1.accountKubeconfig(ns, name, "cluster-admin"));
  await operator.sees(configMap("default", "kube-root-ca.crt"));
  return operator;
}

/** Gives a function that lists what member-1's agent writes to one object from now on, apart from dry runs. */
export function recordWritesTo(item: KubeObject): () => { verb: string; code: number | undefined }[] {
  const writes = member1.recordWrites();
  const path = objectPath(resourceOf(item), item.metadata);
  return () => writes().filter(({ uri, dryRun }) => !dryRun && uri.split("?")[0] === path);
}

/** Waits until one line of `fleetward status` names the member, the reason, the object and each cause. Gives all the output. */
export async function statusNames(
  app: KubeObject,
  { kind, metadata }: KubeObject,
  reason: string,
  causes: string[],
  member = "member-1",
): Promise<string> {
  const object = `${kind} ${metadata.namespace ? `${metadata.namespace}/` : ""}${metadata.name}`;
  const parts = [reason, object, ...causes];
  // Starting the command costs far more than a request, so the wait is on the binding.
  await eventually(async () => {
    const status = JSON.stringify((await hub.get(bindingOf(app, member))).status);
    for (const part of parts) expect(status).toContain(part);
  });
  const { stdout } = await hub.tryCli("status", ...naming(app));
  const lines = stdout
    .split("\n")
    .filter((line) => [`  ${member}: `, ...parts].every((part) => line.includes(part)));
  expect(lines, stdout).toHaveLength(1);
  return stdout;
}
