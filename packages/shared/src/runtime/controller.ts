import { messageOf } from "../errors.ts";
import type { Runtime } from "./ports.ts";
import type { Notices } from "./table.ts";
import { WorkQueue, type QueueOptions } from "./work-queue.ts";

/** The keys that a change makes due. */
type Due = string | readonly string[] | ReadonlySet<string> | undefined | false;

/** Joins a table to a controller's queue. */
export type Input = (queue: WorkQueue) => void;

/** An input: `keysOf` maps each change to the keys to reconcile. With `delayMs`, changes within that time are gathered. */
export function reads<Notice>(
  table: Notices<Notice>,
  keysOf: (notice: Notice) => Due,
  delayMs?: (key: string) => number,
): Input {
  return (queue) =>
    table.onChange((notice) => {
      const due = keysOf(notice);
      for (const key of typeof due === "string" ? [due] : due || []) {
        if (delayMs) queue.addAfter(key, delayMs(key));
        else queue.add(key);
      }
    });
}

export interface ControllerSpec {
  /** Its label in metrics and in the log. */
  name: string;
  inputs: readonly Input[];
  /** The keys that are due at the start. */
  initial?: Iterable<string>;
  /** Reads the present state behind a key, and acts on it. A throw retries that key alone, with backoff. */
  reconcile: (key: string) => Promise<void> | void;
  /** Ends the sentence "cannot …" that is logged when `reconcile` throws. */
  task: string;
  onFailure?: (key: string, error: unknown) => void;
  concurrency?: number;
  lanes?: QueueOptions["lanes"];
  maxBackoffMs?: number;
}

/** Starts a controller. Its queue is for keys that are due at a later time, with no change to announce it. */
export function controller({ clock, log, signal }: Runtime, spec: ControllerSpec): WorkQueue {
  const { name, inputs, initial = [], reconcile, task, onFailure, concurrency = 4 } = spec;
  const queue = new WorkQueue({
    name,
    clock,
    signal,
    concurrency,
    lanes: spec.lanes,
    maxBackoffMs: spec.maxBackoffMs ?? 10_000,
    reconcile,
    onError: (key, error) => {
      log.warn({ controller: name, key }, `cannot ${task}: ${messageOf(error)}`);
      onFailure?.(key, error);
    },
  });
  for (const input of inputs) input(queue);
  for (const key of initial) queue.add(key);
  return queue;
}
