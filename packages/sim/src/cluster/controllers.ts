import { containsJson } from "@fleetward/shared/data/json";
import type { ObjectName } from "@fleetward/shared/kube/resource";
import type { Clock } from "@fleetward/shared/runtime/clock";
import type { Change } from "../api/store.ts";
import { keepBrokenPod } from "./broken-pods.ts";
import { Cleanup } from "./cleanup.ts";
import type { Direct } from "./direct.ts";
import { replicated, starts, STATUS_OF } from "./statuses.ts";

const CONTROLLER_MS = 100;

/** Runs the stand-in controllers, each a moment after a change that concerns it. Gives a function that has them look at every Deployment again. */
export function startControllers(
  direct: Direct,
  clock: Clock,
  isSick: (namespace?: string) => boolean,
): () => void {
  const { store } = direct;
  let cleanup = new Cleanup(direct);
  let isCleanupDue = false;

  function reconcile(collection: string, name: ObjectName): void {
    const live = store.get(collection, name);
    if (!live) return;
    const isDown = live.kind === "Deployment" && isSick(name.namespace);
    const status = isDown ? replicated(live, false) : STATUS_OF[collection]?.(live);
    if (!containsJson(live.status, status)) direct.patch(collection, live, { status });
    if (live.kind === "Deployment") keepBrokenPod(direct, live, isDown || !starts(live));
  }

  function notice(change: Omit<Change, "before">): void {
    const { collection, object } = change;
    if (collection in STATUS_OF) clock.after(CONTROLLER_MS, () => reconcile(collection, object.metadata));
    if (!cleanup.notice(change) || isCleanupDue) return;
    isCleanupDue = true;
    clock.after(CONTROLLER_MS, () => {
      isCleanupDue = false;
      cleanup.run();
    });
  }

  store.onChange(notice);
  store.onRestore(() => {
    cleanup = new Cleanup(direct);
    for (const [collection, object] of store.all()) notice({ collection, object, isDeletion: false });
  });
  return () => {
    for (const [collection, object] of store.all())
      if (object.kind === "Deployment") notice({ collection, object, isDeletion: false });
  };
}
