import { describePlacement } from "@fleetward/shared/api/placement";
import type { KubeClient } from "@fleetward/shared/kube/client";
import type { GlobalFlags } from "../cluster/connect.ts";
import { printResult, progress, type OutputFlags } from "../terminal/output.ts";
import { table } from "../terminal/text.ts";
import { findRollout } from "./read.ts";

const SHORT_ID = 12;

export async function showHistory(
  client: KubeClient,
  name: string,
  flags: GlobalFlags & OutputFlags,
): Promise<void> {
  const { key, placement } = await findRollout(client, name, flags);
  const history = placement.status?.rollout?.history ?? [];
  const rows = history.map(({ revision, outcome, objects, created, id }) => [
    revision,
    outcome,
    objects,
    created,
    id.slice(0, SHORT_ID),
  ]);
  const heading = ["REVISION", "OUTCOME", "OBJECTS", "CREATED", "CONTENT"];
  await printResult(flags, history, rows.length > 0 ? table([heading, ...rows]) : []);
  if (rows.length === 0) progress(`${describePlacement(key)} has no revision yet.`);
}
