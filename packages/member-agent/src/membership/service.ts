import type { Identity } from "@fleetward/shared/link/member-identity";
import { pause } from "@fleetward/shared/runtime/wait";
import { RepairLimiter } from "../bindings/repair-limiter.ts";
import { keepLinked } from "../link/dialer.ts";
import { startControllers, type Controllers, type ControllersOptions } from "./controllers.ts";

export interface ServiceOptions extends Omit<ControllersOptions, "hub" | "mayWriteGuard"> {
  /** Reads the identity afresh, since a watch may not yet have shown that a leave or a rotation has begun. */
  reread: () => Promise<Identity | undefined>;
  onLinked: () => void;
}

/**
 * All that a joined member does, until the signal is aborted. Of two agents on one cluster, the hub's link
 * picks the one that writes, so an agent dials before it does anything else.
 */
export async function serveHub(options: ServiceOptions): Promise<void> {
  const { clock, log, signal } = options;
  const limiter = new RepairLimiter();
  let controllers: Controllers | undefined;
  let role: "linked" | "alone" | "standby" = "alone";

  async function mayWriteGuard(): Promise<boolean> {
    // With the hub away, nothing picks between two agents whose guards differ, so they must not race.
    while (role === "alone" && !signal.aborted) {
      const delay = limiter.delay(clock.now());
      if (delay === 0) break;
      await pause(clock, Math.min(delay, 1000), signal);
    }
    return (await options.reread())?.state === "Joined";
  }

  const running = (): Controllers =>
    (controllers ??= startControllers({ ...options, hub: options.credentials().hubId, mayWriteGuard }));

  await keepLinked({
    ...options,
    linked: () => {
      role = "linked";
      options.onLinked();
      return running().ready;
    },
    unlinked: async () => {
      if (role === "standby") return undefined;
      role = "alone";
      return running().ready;
    },
    displaced: () => {
      if (role === "standby") return;
      role = "standby";
      controllers?.end();
      controllers = undefined;
      log.info("another agent of this member is connected; standing by until it stops");
      // A rolling update stops the old agent only once the new one is ready.
      options.onProblem(undefined);
    },
  });
}
