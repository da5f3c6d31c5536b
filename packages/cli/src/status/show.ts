import { describePlacement } from "@fleetward/shared/api/placement";
import { roughDuration } from "@fleetward/shared/data/display";
import { UserError } from "@fleetward/shared/errors";
import type { KubeClient } from "@fleetward/shared/kube/client";
import type { GlobalFlags } from "../cluster/connect.ts";
import { requireHub } from "../cluster/hub.ts";
import { namespaceOf, resolvePlacement } from "../cluster/placements.ts";
import { printResult, progress, type OutputFlags } from "../terminal/output.ts";
import { statusLines } from "./lines.ts";
import { readAll, readOne, type Snapshot } from "./read.ts";
import { placementViews } from "./view.ts";
import { waitUntilReady } from "./wait.ts";

const MAX_REASONS = 3;

export interface StatusFlags extends GlobalFlags, OutputFlags {
  allNamespaces?: boolean;
  wait?: boolean;
  timeout: number;
}

function isEmpty({ placements, bindings }: Snapshot): boolean {
  return placements.length === 0 && bindings.length === 0;
}

async function show({ placements, bindings, partial }: Snapshot, flags: OutputFlags): Promise<void> {
  const views = placementViews(placements, bindings);
  await printResult(flags, views, statusLines(views));
  if (partial && views.length > 0) progress("Members are left out where you may not list ResourceBindings.");
}

export async function showStatus(
  client: KubeClient,
  name: string | undefined,
  flags: StatusFlags,
): Promise<void> {
  await requireHub(client);
  const namespace = namespaceOf(client, flags);
  const exists = async (candidate: string): Promise<boolean> => !isEmpty(await readOne(client, candidate));
  const key = name === undefined ? undefined : await resolvePlacement(client, name, namespace, exists);
  const read = (): Promise<Snapshot> =>
    key === undefined ? readAll(client, flags.allNamespaces ? undefined : namespace) : readOne(client, key);
  const none = flags.allNamespaces
    ? "no placements on this hub"
    : `no placements for namespace ${namespace}; check -n, or add -A`;

  if (!flags.wait) {
    const snapshot = await read();
    await show(snapshot, flags);
    if (isEmpty(snapshot)) progress(`There are ${none}.`);
    return;
  }

  const { changedInputs } = await import("@fleetward/hub-agent/status/live-inputs");
  const { snapshot, reasons, failure } = await waitUntilReady({
    read,
    changedInputs: (placement) => changedInputs(client, placement),
    timeoutMs: flags.timeout,
    progress,
  });
  if (snapshot) await show(snapshot, flags);
  if (failure) throw new UserError(failure);
  if (reasons.length > 0) {
    const more = reasons.length > MAX_REASONS ? `; and ${reasons.length - MAX_REASONS} more` : "";
    throw new UserError(
      `timed out after ${roughDuration(flags.timeout)}: ${reasons.slice(0, MAX_REASONS).join("; ")}${more}`,
    );
  }
  // A pipeline that waits in the wrong namespace must not pass.
  if (snapshot && isEmpty(snapshot)) {
    throw new UserError(
      key === undefined
        ? `there are ${none}`
        : `${describePlacement(key)} is deleted, so it will not become Ready`,
    );
  }
}
