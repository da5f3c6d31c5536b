import { MIB } from "@fleetward/shared/manifests/limits";
import { createSlicer, type Slicer } from "@fleetward/shared/runtime/slices";
import { ChartService } from "../charts/service.ts";
import type { HubKinds } from "../objects/scalable.ts";
import type { Manifest } from "../objects/manifest-set.ts";

const MAX_ADDED_BYTES = 64 * MIB;
const MAX_COPIED_BYTES = 512 * MIB;
/** What a copy takes besides its text. */
const COPY_BYTES = 256;
const OVERGROWN = `the Overrides add more than the limit of ${MAX_ADDED_BYTES / MIB} MiB to this member's objects; narrow their targets, or add less`;
const OVERCOPIED = `the objects that differ by member take more than the limit of ${MAX_COPIED_BYTES / MIB} MiB over all members; narrow the Overrides' targets, or split the placement`;

/** How renderings share the thread with other work. */
export interface Pacing {
  readonly slicer: Slicer;
  nextTurn(task: () => void): void;
}

/** For a command, which has nothing else to do meanwhile. */
function uninterrupted(): Pacing {
  const nextTurn = (task: () => void): void => void Promise.resolve().then(task);
  return { nextTurn, slicer: createSlicer({ elapsed: () => 0, nextTurn }, Infinity) };
}

/** The memory, thread, kinds and charts that all of one placement's renderings share. An object that a rendering changes is a whole copy. */
export class Quota {
  /** Told when memory has been given back. */
  readonly waiting = new Set<() => void>();
  readonly pacing: Pacing;
  readonly hubKinds: HubKinds;
  readonly charts: ChartService;
  #left: number;
  #isWaking = false;

  constructor(
    pacing = uninterrupted(),
    hubKinds: HubKinds = new Map(),
    charts = new ChartService(),
    bytes = MAX_COPIED_BYTES,
  ) {
    this.charts = charts;
    this.pacing = pacing;
    this.hubKinds = hubKinds;
    this.#left = bytes;
  }

  get left(): number {
    return this.#left;
  }

  /** A negative amount is given back. */
  take(bytes: number): void {
    this.#left -= bytes;
    if (bytes >= 0 || this.#isWaking || this.waiting.size === 0) return;
    this.#isWaking = true;
    // The caller is in the middle of its own change.
    this.pacing.nextTurn(() => {
      this.#isWaking = false;
      for (const wake of this.waiting) wake();
    });
  }
}

interface Size {
  added: number;
  copied: number;
}

const NOTHING: Size = { added: 0, copied: 0 };

function sizeOf(manifest: Manifest | undefined, source: Manifest | undefined): Size {
  if (!manifest || manifest.digest === source?.digest) return NOTHING;
  const { length } = manifest.json;
  return { added: Math.max(length - (source?.json.length ?? 0), 0), copied: length + COPY_BYTES };
}

/** What one rendering adds to its source. A small entry that applies to many objects could otherwise fill the memory. */
export class Growth {
  readonly #of = new Map<string, Size>();
  readonly #refused = new Map<string, Size>();
  readonly #quota: Quota;
  readonly #wake: () => void;
  #added = 0;
  #hasRoom = false;
  #isClosed = false;

  /** `retry` is called when another rendering has made room. */
  constructor(quota: Quota, retry: () => void) {
    this.#quota = quota;
    this.#wake = () => {
      this.#hasRoom = true;
      retry();
    };
  }

  /** Notes what an object becomes. If there is no room, it gives the reason, and the old size still counts. */
  admit(key: string, manifest: Manifest | undefined, source: Manifest | undefined): string | undefined {
    if (this.#isClosed) return undefined;
    const [size, before] = [sizeOf(manifest, source), this.#of.get(key) ?? NOTHING];
    const refusal = this.#refusal(key, size);
    if (refusal) {
      this.#refused.set(key, size);
      this.#quota.waiting.add(this.#wake);
      return refusal;
    }
    if (this.#refused.delete(key) && this.#refused.size === 0) this.#quota.waiting.delete(this.#wake);
    if (size === NOTHING) this.#of.delete(key);
    else this.#of.set(key, size);
    this.#added += size.added - before.added;
    this.#quota.take(size.copied - before.copied);
    this.#hasRoom ||= size.added < before.added || size.copied < before.copied;
    return undefined;
  }

  /** The refused objects that fit when their turn comes, if room has been made since the last call. */
  *takeRetries(): Generator<string> {
    const refused = this.#hasRoom ? [...this.#refused] : [];
    this.#hasRoom = false;
    for (const [key, size] of refused) if (!this.#refusal(key, size)) yield key;
  }

  close(): void {
    this.#isClosed = true;
    this.#quota.waiting.delete(this.#wake);
    for (const { copied } of this.#of.values()) this.#quota.take(-copied);
    this.#of.clear();
  }

  #refusal(key: string, { added, copied }: Size): string | undefined {
    const before = this.#of.get(key) ?? NOTHING;
    if (this.#added + added - before.added > MAX_ADDED_BYTES) return OVERGROWN;
    return copied - before.copied > this.#quota.left ? OVERCOPIED : undefined;
  }
}
