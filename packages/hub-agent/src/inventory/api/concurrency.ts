import { Index } from "@fleetward/shared/data/index";
import { StatusError } from "@fleetward/shared/kube/status-error";

export type Limiter = (reader: string, work: () => Promise<void>) => Promise<void>;

interface Limits {
  each: number;
  total: number;
  /** For messages: who serves, and what `each` counts by. */
  server?: string;
  one?: string;
}

/** Counts the requests under way, and refuses those past a limit for one reader or for all. */
export function limitConcurrency(what: string, limits: Limits): Limiter {
  const { each, total, server = "the inventory", one = "user" } = limits;
  const [running, byReader] = [new Set<object>(), new Index<object>()];
  return async (reader, work) => {
    const isOwnLimit = byReader.get(reader).size >= each;
    if (isOwnLimit || running.size >= total) {
      const limit = isOwnLimit ? `one ${one} ${each}` : total;
      throw new StatusError(429, `${server} serves ${limit} ${what} at once; try again shortly`);
    }
    const request = {};
    running.add(request);
    byReader.set(reader, request, true);
    try {
      await work();
    } finally {
      running.delete(request);
      byReader.set(reader, request, false);
    }
  };
}
