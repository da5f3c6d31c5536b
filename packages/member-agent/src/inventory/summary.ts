import { MAX_KIND_STATES, type InventoryStatus, type KindState } from "@fleetward/shared/api/inventory";

const URGENCY: KindState["state"][] = ["Failed", "NotServed", "Syncing", "Withheld", "Synced"];

function rank({ state, group, resource }: KindState): string {
  return `${URGENCY.indexOf(state)} ${group} ${resource}`;
}

/** The states in a fixed order, cut to what a status holds. */
export function summarize(states: readonly KindState[]): InventoryStatus {
  const kinds = states.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1)).slice(0, MAX_KIND_STATES);
  return kinds.length < states.length ? { kinds, omitted: states.length - kinds.length } : { kinds };
}
