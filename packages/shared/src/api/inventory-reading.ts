import { groupOf, type Resource } from "../kube/resource.ts";
import { GROUP } from "./names.ts";

/** The API group of the rights to read the inventory, and the audience of tokens that are good for nothing else. */
export const INVENTORY_GROUP = `inventory.${GROUP}`;

/** The hub chart's ClusterRole for readers, and the ServiceAccount whose tokens name a reader. */
export const INVENTORY_READER = "fleetward-inventory-reader";

export const INVENTORY_ROUTE = "/v1/inventory";

/** On each object that the inventory serves. */
export const ROW_ANNOTATION = { member: `${GROUP}/member`, stale: `${GROUP}/stale` } as const;

/** A kind in the inventory. `GET kinds` lists them. */
export interface ReadableKind extends Resource {
  /** The newest of these is `apiVersion`. */
  readonly apiVersions: readonly string[];
  readonly aliases: readonly string[];
  /** Set when the hub does not serve the kind, so that its names are only members' word. */
  readonly membersOnly?: true | undefined;
}

export interface TableColumn {
  name: string;
  type: "string";
  format: string;
  description: string;
  /** Above 0, it is for wide output. */
  priority: number;
}

/** `pods` or `deployments.apps`: the name in RBAC rules, and one that kubectl takes. */
export function qualifiedPlural({ apiVersion, plural }: Pick<Resource, "apiVersion" | "plural">): string {
  return [plural, groupOf(apiVersion)].filter(Boolean).join(".");
}

/** The path under which the inventory of one member looks like an API server. */
export function inventoryRoot(member: string): string {
  return `${INVENTORY_ROUTE}/members/${member}`;
}

/** How a table names a row's member. With no space in it, `awk` counts the same columns in each row. */
export function clusterCell(member: string, stale: boolean): string {
  return stale ? `${member}(stale)` : member;
}
