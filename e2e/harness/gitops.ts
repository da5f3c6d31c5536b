// Argo CD's and Flux's own commands, and Flux's CEL, for the page on GitOps.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { attempt, run, type Outcome } from "@fleetward/sandbox/processes/run";
import { ensureArgoCd, ensureFlux } from "@fleetward/sandbox/tools/other-versions";
import type { JsonRecord } from "@fleetward/shared/data/json";
import { messageOf } from "@fleetward/shared/errors";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { readManifests } from "@fleetward/shared/manifests/read";
import { expect } from "vitest";
import { hub, scratchFile } from "./fleet.ts";
import { object, widgetCrd } from "./objects.ts";
import { eventually } from "./waiting.ts";

const ADMISSION = "admissionregistration.k8s.io/v1";
const programs = { argocd: await ensureArgoCd(), flux: await ensureFlux() };

export function objectsIn(yaml: string): KubeObject[] {
  return readManifests(Buffer.from(yaml), "the output");
}

export function saved(content: string | object): string {
  const path = scratchFile("input.yaml");
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  return path;
}

/** A folder as it would be in Git. `kustomization` has further fields for its kustomization.yaml. */
export function folderOf(objects: readonly KubeObject[], kustomization: JsonRecord = {}): string {
  const folder = scratchFile("git");
  mkdirSync(folder);
  writeFileSync(join(folder, "objects.yaml"), objects.map((one) => JSON.stringify(one)).join("\n---\n"));
  writeFileSync(
    join(folder, "kustomization.yaml"),
    JSON.stringify({ resources: ["objects.yaml"], ...kustomization }),
  );
  return folder;
}

/** Neither tool may find the settings or clusters of whoever runs the tests. */
function confined(): { env: NodeJS.ProcessEnv } {
  const home = scratchFile("home");
  return { env: { HOME: home, XDG_CONFIG_HOME: home, KUBECONFIG: hub.cluster.kubeconfig } };
}

export function argocd(...args: string[]): Promise<string> {
  return run(programs.argocd, args, confined());
}

export function flux(...args: string[]): Promise<Outcome> {
  return attempt(programs.flux, args, confined());
}

/** What Argo CD makes of an object under the settings in the file `configMap`. */
export async function argoHealth(configMap: string, live: KubeObject): Promise<string> {
  const output = await argocd(
    "admin",
    "settings",
    "resource-overrides",
    "health",
    saved(live),
    `--argocd-cm-path=${configMap}`,
  );
  return /^STATUS: (\w+)/m.exec(output)?.[1] ?? output;
}

/**
 * Gives a function that tells which of Flux's expressions is the first to hold for an object, in Flux's order. Flux's
 * command cannot evaluate them, but the API server has the same CEL library: a policy refuses a Widget that carries the
 * object, with that expression's name.
 */
export async function fluxJudge(
  ns: string,
  expressions: Record<string, string>,
  atEnd: (undo: () => Promise<void>) => void,
): Promise<(live: KubeObject) => Promise<string>> {
  const group = `${ns}.example.com`;
  const validations = ["inProgress", "failed", "current"].map((name) => ({
    expression: `![object.spec.metadata].all(metadata, [object.spec.status].all(status, ${expressions[name]}))`,
    message: `verdict ${name}`,
  }));
  const resourceRules = [
    { apiGroups: [group], apiVersions: ["v1"], operations: ["CREATE"], resources: ["widgets"] },
  ];
  const parts = [
    widgetCrd(group),
    object(ADMISSION, "ValidatingAdmissionPolicy", ns, {
      spec: {
        matchConstraints: { resourceRules },
        validations: [...validations, { expression: "false", message: "verdict inProgress" }],
      },
    }),
    object(ADMISSION, "ValidatingAdmissionPolicyBinding", ns, {
      spec: { policyName: ns, validationActions: ["Deny"] },
    }),
  ];
  atEnd(async () => {
    await Promise.all(parts.map((part) => hub.delete(part)));
  });
  await hub.apply(...parts);
  async function judge(spec: object): Promise<string> {
    const carrier = object(`${group}/v1`, "Widget", `${ns}/carrier`, { spec });
    const refusal = await hub.create(carrier, { dryRun: true }).then(() => "admitted", messageOf);
    return /verdict (\w+)$/.exec(refusal)?.[1] ?? refusal;
  }
  await eventually(async () => expect(await judge({})).toContain("ValidatingAdmissionPolicy"));
  return judge;
}
