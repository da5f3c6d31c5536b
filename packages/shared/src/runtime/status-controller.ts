import { controller, type ControllerSpec } from "./controller.ts";
import type { Runtime } from "./ports.ts";
import type { WorkQueue } from "./work-queue.ts";

/** The least time between two status writes to one object. */
export const GAP_MS = 1000;

interface StatusControllerSpec extends Pick<ControllerSpec, "name" | "inputs" | "concurrency" | "lanes"> {
  /** Gives whether it wrote anything. */
  write: (key: string) => Promise<boolean>;
  gapMs?: (key: string) => number;
}

/** A controller that rests after each write to an object, so that changes which come close together make one write. */
export function statusController(runtime: Runtime, spec: StatusControllerSpec): WorkQueue {
  const { write, gapMs = (): number => GAP_MS, ...rest } = spec;
  const { clock, signal } = runtime;
  const restEnds = new Map<string, number>();
  async function reconcile(key: string): Promise<void> {
    const left = (restEnds.get(key) ?? 0) - clock.elapsed();
    if (left > 0) return queue.addAfter(key, left);
    restEnds.delete(key);
    if (signal.aborted || !(await write(key))) return;
    const gap = gapMs(key);
    restEnds.set(key, clock.elapsed() + gap);
    // The next run finds nothing to write and forgets the key.
    queue.addAfter(key, gap);
  }
  const queue = controller(runtime, { ...rest, reconcile, task: "write a status" });
  return queue;
}
