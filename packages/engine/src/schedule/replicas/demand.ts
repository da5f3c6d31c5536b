import type { Amounts } from "@fleetward/shared/api/member-cluster";
import { valueAt } from "@fleetward/shared/data/json";
import type { Autoscaler } from "@fleetward/shared/kinds/autoscalers";
import { TEMPLATE } from "@fleetward/shared/kinds/pod-spec";
import { AMOUNT_NAMES, podRequests } from "@fleetward/shared/kinds/requests";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { covers, outcomeOf } from "../../render/overrides/apply.ts";
import { omissionStateOf } from "../../render/overrides/omissions.ts";
import type { RenderInputs } from "../../render/rendering.ts";
import { DEPENDENCY, objectOf, type Manifest } from "../../objects/manifest-set.ts";

export interface Workload {
  manifest: Manifest;
  object: KubeObject;
  path: string[];
  /** The one among the placement's objects that scales it. */
  autoscaler?: Autoscaler | undefined;
}

/** What one member's overrides make of a workload. */
export interface Demand {
  /** What one replica requests. */
  each: Amounts;
  omitted?: boolean;
  /** An override cannot be applied, so the member stays as it is. */
  failed?: boolean;
  pin?: { replicas: number; override: string };
}

function requestsOf(object: KubeObject): Amounts {
  return podRequests(valueAt(object, ...TEMPLATE));
}

export function demandOf({ manifest, object, path }: Workload, renderInputs: RenderInputs): Demand {
  const { entries, envelopesOnly, restrictions } = renderInputs;
  const each = requestsOf(object);
  if (envelopesOnly && (manifest.origin ?? DEPENDENCY) === DEPENDENCY) return { each, omitted: true };
  const rendered = outcomeOf(object, entries, path);
  if (rendered === "failed") return { each, failed: true };
  if (rendered === "omitted" || (restrictions && omissionStateOf(object, restrictions) === "lapsed"))
    return { each, omitted: true };
  const pinning = entries.findLast(
    ({ entry }) => entry.replicas !== undefined && covers(entry.target, object),
  );
  const pin = pinning && { replicas: Number(pinning.entry.replicas), override: pinning.override };
  return { each: requestsOf(rendered), pin };
}

/** The same for one member's version of a workload, which a chart may render differently or not at all. */
export function demandOfVersion(
  workload: Workload,
  version: Manifest | "absent" | "unknown",
  renderInputs: RenderInputs,
): Demand {
  if (version === "absent") return { each: requestsOf(workload.object), omitted: true };
  if (version === "unknown") return { each: requestsOf(workload.object), failed: true };
  const isSame = version.digest === workload.manifest.digest;
  return demandOf(isSame ? workload : { ...workload, object: objectOf(version) }, renderInputs);
}

/** How many replicas fit in `free`. It is below zero where more is reserved than there is. */
export function fitting(free: Amounts, each: Amounts): number {
  const limits = AMOUNT_NAMES.filter((name) => each[name] > 0).map((name) => free[name] / each[name]);
  return Math.floor(Math.min(...limits));
}

export function describeRequests({ cpuMillis, memoryMiB }: Amounts): string {
  const parts = [cpuMillis > 0 && `${cpuMillis}m CPU`, memoryMiB > 0 && `${Math.ceil(memoryMiB)}Mi memory`];
  return parts.filter(Boolean).join(" and ") || "one pod";
}
