// The port to registries and to Helm.
import type { ChartSource } from "../api/chart.ts";
import type { JsonRecord } from "../data/json.ts";
import { UserError } from "../errors.ts";
import type { DataObject, KubeObject } from "../kube/resource.ts";
import { MIB } from "../manifests/limits.ts";

export const CHART_LIMITS = {
  fetchMs: 30_000,
  indexBytes: 64 * MIB,
  archiveBytes: 4 * MIB,
  /** With the subcharts' own archives opened. */
  unpackedBytes: 32 * MIB,
  files: 10_000,
  cpuSeconds: 20,
  runMs: 60_000,
  memoryBytes: 512 * MIB,
  outputBytes: 32 * MIB,
  generatedValues: 500,
} as const;

/** A failure that the same inputs would give again, so that it is not retried. */
export class ChartError extends UserError {}

export interface Download {
  source: ChartSource;
  credentials: DataObject | undefined;
  /** The addresses that may be asked. */
  repositories: readonly string[];
}

export interface Fetched {
  /** Of an OCI manifest, or else of the archive. */
  digest: string;
  archive: Buffer;
}

/** A template's call of a function whose result would differ each time. */
export interface Call {
  /** The same for the same line of the same template. */
  site: string;
  name: string;
  args: unknown[];
}

/** One run of `helm template`. */
export interface HelmRun {
  digest: string;
  /** Called only if the archive is not at hand. */
  archive: () => Promise<Buffer>;
  release: string;
  namespace: string;
  values: JsonRecord;
  /** Without these two, the chart sees Helm's defaults. */
  kubeVersion: string | undefined;
  apiVersions: readonly string[] | undefined;
  /** What `lookup` finds. */
  installed: readonly KubeObject[];
  /** The result to give a call. Without one, Helm makes a new result, and `made` is told of it. */
  recall: (call: Call) => string | undefined;
  made: (result: string) => void;
}

export interface ChartTools {
  fetch(download: Download, signal: AbortSignal): Promise<Fetched>;
  /** Gives the manifests as YAML. What it throws may quote values. */
  render(run: HelmRun, signal: AbortSignal): Promise<Buffer>;
}
