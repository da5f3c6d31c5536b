// The names of what the hub keeps for a Chart, in its agent's namespace.
import { digestText } from "../data/digest.ts";

/** `chart` is its `namespace/name`, so that no Chart reads what another's credentials fetched. */
export function recordName(chart: string): string {
  return `fleetward-chart-${digestText(chart).slice(0, 16)}`;
}

export function archiveName(chart: string, digest: string): string {
  return `${recordName(chart)}-${digestText(digest).slice(0, 16)}`;
}
