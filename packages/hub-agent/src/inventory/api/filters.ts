import type { InventoryQuery } from "../query.ts";
import { parseFieldSelector, parseLabelSelector } from "./selectors.ts";
import { StatusError } from "./status.ts";

const MAX_TEXT = 512;

function text(query: URLSearchParams, name: string): string | undefined {
  const value = query.get(name) || undefined;
  if (value && value.length > MAX_TEXT) throw new StatusError(400, `keep ${name} to ${MAX_TEXT} characters`);
  return value;
}

/** What a list's query parameters ask for. With no limit, it is infinite. */
export function parseFilters(query: URLSearchParams): Omit<InventoryQuery, "kind"> {
  const limit = query.get("limit") || "0";
  if (!/^\d{1,15}$/.test(limit)) throw new StatusError(400, "limit must be a whole number, or 0 for all");
  const fields = parseFieldSelector(query.get("fieldSelector") ?? "");
  return {
    // The store finds a name by an index, and any other field by reading objects.
    name:
      fields.find(({ path, negated }) => !negated && path.join(".") === "metadata.name")?.value || undefined,
    nameContains: text(query, "name"),
    image: text(query, "image"),
    labels: parseLabelSelector(query.get("labelSelector") ?? ""),
    fields,
    limit: Number(limit) || Infinity,
    continue: query.get("continue") || undefined,
  };
}
