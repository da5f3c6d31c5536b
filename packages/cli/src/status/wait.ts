import { describePlacement, type Placement } from "@fleetward/shared/api/placement";
import { messageOf } from "@fleetward/shared/errors";
import { ApiError, UnreachableError } from "@fleetward/shared/kube/api-error";
import { nameKey } from "@fleetward/shared/kube/resource";
import { backoffDelay, pause } from "@fleetward/shared/runtime/time";
import { rolloutLine } from "../rollouts/lines.ts";
import { hasFailed } from "../rollouts/read.ts";
import { headline, title } from "./lines.ts";
import type { Snapshot } from "./read.ts";
import { placementViews } from "./view.ts";

interface Patience {
  timeoutMs: number;
  progress: (message: string) => void;
}

export interface WaitOptions extends Patience {
  read: () => Promise<Snapshot>;
  /** The kinds whose live hub objects differ from those that a placement's status describes. */
  changedInputs: (placement: Placement) => Promise<string[]>;
}

export interface Outcome<T = Snapshot> {
  /** The last state that could be read. */
  snapshot: T | undefined;
  /** What is still not so. Empty when the wait succeeded. */
  reasons: string[];
  /** Why waiting longer is of no use. */
  failure?: string;
}

/** How long the last look may run past the timeout. */
const GRACE_MS = 5000;

async function look({ read, changedInputs }: WaitOptions): Promise<Outcome> {
  const snapshot = await read();
  const views = placementViews(snapshot.placements, snapshot.bindings);
  const reasons = views.filter(({ ready }) => !ready).map(headline);
  for (const placement of snapshot.placements) {
    const key = nameKey(placement.metadata);
    const rollout = views.find((view) => nameKey(view) === key)?.rollout;
    // A failure that predates the latest change is no verdict on that change.
    if (!hasFailed(rollout) || (await changedInputs(placement)).length > 0) continue;
    const failure = `the rollout of ${describePlacement(key)} stopped: ${rolloutLine(rollout)}`;
    return { snapshot, reasons, failure };
  }
  // Comparing lists the source objects, so it is left until nothing else is wanting.
  if (reasons.length > 0) return { snapshot, reasons };
  for (const placement of snapshot.placements) {
    const kinds = await changedInputs(placement);
    const view = views.find((item) => nameKey(item) === nameKey(placement.metadata));
    if (!view || kinds.length === 0) continue;
    reasons.push(`${title(view)}: its status does not yet cover the latest change to ${kinds.join(", ")}`);
  }
  return { snapshot, reasons };
}

function passes(error: unknown): boolean {
  return (
    error instanceof UnreachableError ||
    (error instanceof ApiError && (error.status >= 500 || error.status === 429))
  );
}

async function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  const done = new AbortController();
  try {
    // A timer cannot hold more than 2^31 ms, and no single look lasts that long.
    return await Promise.race([work, pause(Math.min(ms, 2 ** 31 - 1), done.signal).then(() => undefined)]);
  } finally {
    done.abort();
  }
}

/** Looks until nothing is wanting, or the time is up. It rides out an API server's restart. */
export async function keepLooking<T>(
  lookOnce: () => Promise<Outcome<T>>,
  options: Patience,
): Promise<Outcome<T>> {
  const deadline = Date.now() + options.timeoutMs;
  let outcome: Outcome<T> = { snapshot: undefined, reasons: [] };
  for (let attempt = 1; ; attempt++) {
    const { snapshot, reasons: before } = outcome;
    try {
      const seen = await within(deadline + GRACE_MS - Date.now(), lookOnce());
      outcome = seen ?? { snapshot, reasons: ["the API server did not answer in time"] };
    } catch (error) {
      if (!passes(error)) throw error;
      outcome = { snapshot, reasons: [messageOf(error)] };
    }
    if (outcome.reasons.length === 0 || outcome.failure || Date.now() >= deadline) return outcome;
    for (const reason of outcome.reasons)
      if (!before.includes(reason)) options.progress(`Waiting: ${reason}`);
    await pause(Math.min(backoffDelay(attempt, 100, 1500), deadline - Date.now()));
  }
}

/** Looks until every placement is Ready for the live hub objects, or the rollout of one has failed. */
export function waitUntilReady(options: WaitOptions): Promise<Outcome> {
  return keepLooking(() => look(options), options);
}
