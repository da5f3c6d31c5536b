import { findHubInfo } from "@fleetward/shared/api/hub-info";
import { JOIN_SECRET_SELECTOR, readJoinSecret, type StoredToken } from "@fleetward/shared/api/join-secret";
import { sortedBy } from "@fleetward/shared/data/order";
import type { KubeClient } from "@fleetward/shared/kube/client";
import { SECRETS } from "@fleetward/shared/kube/resource";
import { timestamp } from "@fleetward/shared/runtime/time";
import type { GlobalFlags } from "../cluster/connect.ts";
import { printResult, progress, type OutputFlags } from "../terminal/output.ts";
import { labelList, table } from "../terminal/text.ts";

export interface TokenSummary extends Pick<StoredToken, "id" | "name" | "expires" | "uses" | "labels"> {
  state: "Active" | "Used" | "Expired";
  usedBy: string[];
}

/** What may be shown of a token. */
export function summarise(
  { id, name, expires, uses, labels, usedBy }: StoredToken,
  now: number,
): TokenSummary {
  const unused = Date.parse(expires) <= now ? "Expired" : "Active";
  const state = usedBy.length >= uses ? "Used" : unused;
  return { id, name, state, expires, uses, usedBy: usedBy.map((use) => use.name), labels };
}

export async function listTokens(client: KubeClient, flags: GlobalFlags & OutputFlags): Promise<void> {
  const { namespace } = await findHubInfo(client, flags.namespace);
  const found: TokenSummary[] = [];
  for (const secret of await client.list(SECRETS, { namespace, labelSelector: JOIN_SECRET_SELECTOR })) {
    const token = readJoinSecret(secret);
    if (token) found.push(summarise(token, Date.now()));
    else
      progress(
        `The Secret ${namespace}/${secret.metadata.name} is malformed and lets nobody join; delete it.`,
      );
  }
  const tokens = sortedBy(found, ({ expires, id }) => `${expires} ${id}`);
  const rows = tokens.map(({ id, name, state, expires, uses, usedBy, labels }) => [
    id,
    name,
    state,
    timestamp(Date.parse(expires)),
    `${usedBy.length}/${uses}`,
    usedBy.join(","),
    labelList(labels),
  ]);
  const header = ["ID", "NAME", "STATE", "EXPIRES", "USES", "USED-BY", "LABELS"];
  await printResult(flags, tokens, rows.length > 0 ? table([header, ...rows]) : []);
  if (rows.length === 0)
    progress("There are no join tokens. `fleetward token create --name NAME` makes one.");
}
