import { cutJson } from "../data/depth.ts";
import { numberAt, parseJson } from "../data/json.ts";
import { Allowance } from "./allowance.ts";
import type { Clock } from "./clock.ts";
import { backoff, pause } from "./wait.ts";
import { ApiError, hasStatus, UnreachableError } from "../kube/api-error.ts";
import { metadataAccept, type KubeClient, type ListOptions } from "../kube/client.ts";
import { collectionPath, type KubeObject, type Resource } from "../kube/resource.ts";

export interface WatchHandlers<T> {
  /** A full list begins; `listed` is then called for every object that exists, and `synced` at its end. */
  listing: () => void;
  listed: (object: T) => void;
  /** Awaited after each page of a list, before the next is asked for. */
  paged?: (more: boolean) => Promise<void>;
  synced: (listedAt: string | undefined) => void;
  changed: (object: T) => void;
  deleted: (object: T) => void;
  /** Awaited after each run of changes, before more are read. */
  drain?: () => Promise<void>;
  /** Told whether changes arrive as they happen. A kind that does not exist has none to miss. */
  following?: (live: boolean) => void;
  /** Told when the list or the watch fails, and with undefined when it works again. */
  failed: (error: unknown) => void;
}

export type WatchOptions = ListOptions & { clock: Clock; signal: AbortSignal };

/** The server ends each watch after this long, so a longer silence means that the connection is dead. */
const WATCH_SECONDS = { least: 25, spread: 10 };
const GRACE_MS = 8000;
/**
 * Past a burst, a watch whose events come closer together than `gapMs` is read at intervals. Waking for each event costs
 * more than handling it, here and in all that follows from it. After a read of `fullBytes` more may be waiting, so a
 * pause would limit the rate.
 */
const BUSY = { burst: 16, gapMs: 7, pauseMs: 30, fullBytes: 32 << 10 };

function isExpired(error: unknown): boolean {
  // A server that was restored from a backup is behind the version that the watch asks for.
  const tooNew =
    error instanceof ApiError && error.causes.some(({ reason }) => reason === "ResourceVersionTooLarge");
  return tooNew || hasStatus(error, 410, 404);
}

/** The complete lines of each chunk. */
export async function* lines(stream: AsyncIterable<string>): AsyncGenerator<string[]> {
  let rest = "";
  for await (const chunk of stream) {
    const complete = chunk.split("\n");
    complete[0] = rest + complete[0];
    rest = complete.pop() ?? "";
    yield complete;
  }
}

/** Lists a resource and follows its changes until the signal is aborted, through any failure. */
export async function listAndWatch<T extends KubeObject>(
  client: KubeClient,
  resource: Resource<T>,
  options: WatchOptions,
  handlers: WatchHandlers<T>,
): Promise<void> {
  const { clock, signal, namespace, labelSelector, fieldSelector, metadataOnly } = options;
  let version: string | undefined;
  let failures = 0;
  /** Whether the present attempt has got as far as an open watch. */
  let hasOpened = false;

  async function list(): Promise<string | undefined> {
    let listedAt: string | undefined;
    handlers.listing();
    for await (const page of client.pages(resource, options)) {
      for (const object of page.items) {
        await clock.slicer.giveWay();
        signal.throwIfAborted();
        handlers.listed(object);
      }
      signal.throwIfAborted();
      listedAt = page.resourceVersion;
      if (handlers.paged) await handlers.paged(page.more);
    }
    handlers.synced(listedAt);
    return listedAt;
  }

  /** A server that was restored from a backup accepts a watch from a version that it has not reached, and then sends nothing. */
  async function wentBack(): Promise<boolean> {
    const path = collectionPath(resource, namespace);
    const accept = metadataAccept("PartialObjectMetadataList");
    const head = await client.request<KubeObject>({
      method: "GET",
      path,
      query: { limit: "1", fieldSelector },
      accept,
      signal,
    });
    return Number(head.metadata.resourceVersion) < Number(version);
  }

  async function watch(): Promise<void> {
    const seconds = WATCH_SECONDS.least + Math.floor(clock.random() * WATCH_SECONDS.spread);
    const query = {
      watch: "true",
      allowWatchBookmarks: "true",
      resourceVersion: version,
      timeoutSeconds: String(seconds),
      labelSelector,
      fieldSelector,
    };
    const accept = metadataOnly ? metadataAccept("PartialObjectMetadata") : undefined;
    const call = { method: "GET", path: collectionPath(resource, namespace), query, accept, signal };
    handlers.following?.(false);
    const stream = await client.transport.stream(call, seconds * 1000 + GRACE_MS);
    hasOpened = true;
    handlers.following?.(true);
    if (failures > 0) handlers.failed(undefined);
    const unhurried = new Allowance(BUSY.burst, BUSY.gapMs);
    for await (const batch of lines(stream)) {
      const isFull = batch.reduce((bytes, line) => bytes + line.length, 0) >= BUSY.fullBytes;
      const isBusy = batch.some(() => unhurried.spend(clock.elapsed()) > 0) && !isFull;
      for (const line of batch) {
        await clock.slicer.giveWay();
        if (signal.aborted) return;
        if (line.trim() === "") continue;
        const { type, object } = parseJson(cutJson(line)) as { type: string; object: T };
        if (type === "ERROR") throw new ApiError(numberAt(object, "code") ?? 500, object);
        if (metadataOnly) Object.assign(object, { apiVersion: resource.apiVersion, kind: resource.kind });
        if (type === "DELETED") handlers.deleted(object);
        else if (type !== "BOOKMARK") handlers.changed(object);
        version = object.metadata.resourceVersion;
      }
      if (handlers.drain) await handlers.drain();
      if (isBusy) await pause(clock, BUSY.pauseMs, signal);
    }
  }

  while (!signal.aborted) {
    const started = clock.elapsed();
    hasOpened = false;
    try {
      if (version !== undefined && failures > 0 && (await wentBack())) version = undefined;
      version ??= await list();
      await watch();
      failures = 0;
      // A server or proxy that ends every watch at once must not be asked in a tight loop.
      if (clock.elapsed() - started < 1000) await pause(clock, 500, signal);
    } catch (error) {
      if (signal.aborted) return;
      handlers.following?.(hasStatus(error, 404));
      if (hasOpened && clock.elapsed() - started > 10_000) failures = 0;
      // A server that stays down may be restored meanwhile, and pass this version again before the next attempt.
      const isDown = failures > 0 && (error instanceof UnreachableError || hasStatus(error, 502, 503, 504));
      if (isDown || isExpired(error)) version = undefined;
      if (!hasStatus(error, 410)) handlers.failed(error);
      await pause(clock, backoff(clock, ++failures, 200, 5000), signal);
    }
  }
}
