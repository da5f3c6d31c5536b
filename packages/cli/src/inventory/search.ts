import { clusterCell } from "@fleetward/shared/api/inventory-reading";
import type { KubeClient } from "@fleetward/shared/kube/client";
import { nameKey } from "@fleetward/shared/kube/resource";
import type { GlobalFlags } from "../cluster/connect.ts";
import { namespaceOf } from "../cluster/placements.ts";
import { print, progress, serialise, type Format } from "../terminal/output.ts";
import { table } from "../terminal/text.ts";
import { openInventory, PAGE_ROWS } from "./client.ts";
import type { InventoryOptions, SearchRequest } from "./types.ts";

export interface SearchFlags extends GlobalFlags, InventoryOptions {
  allNamespaces?: boolean;
  selector?: string;
  fieldSelector?: string;
  member?: string[];
  name?: string;
  image?: string;
  limit?: number;
  continue?: string;
  output?: Format | "wide" | "name";
}

interface Page {
  rows: unknown[];
  continue?: string | undefined;
}

/** Joins pages into one, up to the request's limit. */
async function gather<P extends Page>(
  request: SearchRequest,
  read: (page: SearchRequest) => Promise<P>,
): Promise<P> {
  const wanted = request.limit ?? Infinity;
  const all = await read({ ...request, limit: Math.min(wanted, PAGE_ROWS) });
  while (all.continue && all.rows.length < wanted) {
    const limit = Math.min(wanted - all.rows.length, PAGE_ROWS);
    const page = await read({ ...request, limit, continue: all.continue });
    all.rows.push(...page.rows);
    all.continue = page.continue;
  }
  return all;
}

export async function search(client: KubeClient, kindName: string, flags: SearchFlags): Promise<void> {
  const { output, fieldSelector, name, image, limit } = flags;
  const inventory = await openInventory(client, flags);
  const kind = await inventory.resolve(kindName);
  const namespace = kind.namespaced && !flags.allNamespaces ? namespaceOf(client, flags) : undefined;
  const request: SearchRequest = {
    kind: kindName,
    namespace,
    labelSelector: flags.selector,
    fieldSelector,
    members: flags.member,
    name,
    image,
    limit,
    continue: flags.continue,
    wide: output === "wide" || image !== undefined,
  };
  if (output === "json" || output === "yaml") {
    const found = await gather(request, (page) => inventory.objects(kind, page));
    const list = {
      apiVersion: "v1",
      kind: "List",
      metadata: { continue: found.continue },
      items: found.rows,
    };
    process.stdout.write(await serialise(list, output));
    return sayHowToGoOn(found);
  }
  const found = await gather(request, (page) => inventory.table(kind, page));
  const { columns, rows } = found;
  if (rows.length === 0)
    return progress(
      `No ${kind.plural} found${namespace ? ` in the namespace ${namespace}; -A searches all` : ""}.`,
    );
  const scope = <T>(cell: T): T[] => (kind.namespaced && !namespace ? [cell] : []);
  print(
    output === "name"
      ? rows.map((row) => `${row.member}/${nameKey(row)}`)
      : table([
          ["CLUSTER", ...scope("NAMESPACE"), "NAME", ...columns],
          ...rows.map((row) => [
            clusterCell(row.member, row.stale),
            ...scope(row.namespace),
            row.name,
            ...row.cells,
          ]),
        ]),
  );
  if (rows.some(({ stale }) => stale))
    progress("Some rows are stale: they are what their member last reported.");
  sayHowToGoOn(found);
}

function sayHowToGoOn(page: Page): void {
  if (page.continue) progress(`For more, repeat the command with --continue=${page.continue}`);
}
