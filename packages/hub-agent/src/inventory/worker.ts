// The thread that owns the database. Every import here adds to the hub agent's memory.
import { parentPort, workerData } from "node:worker_threads";
import { isRecord } from "@fleetward/shared/data/json";
import { messageOf, UserError } from "@fleetward/shared/errors";
import { StatusError } from "@fleetward/shared/kube/status-error";
import { systemClock } from "@fleetward/shared/runtime/clock";
import type { Steps } from "@fleetward/shared/runtime/slices";
import type { Answer, Call, Calls, Request, WorkerSettings } from "./calls.ts";
import { Database, isDamage } from "./database.ts";
import { Intake } from "./intake.ts";
import { Reading } from "./reading.ts";
import { search } from "./search.ts";
import { Collections } from "./collections.ts";
import { Turns } from "./turns.ts";

const READS = new Set<keyof Calls>(["document", "kindAt", "slice", "query"]);
/** The owner of the sweep. No member has this name. */
const NOBODY = "";

/** Ends the thread. The next one starts from the list of members, and from a new file if this one is damaged. */
function fail(error: unknown): never {
  throw Object.assign(new Error(messageOf(error)), isDamage(error) ? { damaged: true } : {});
}

function open(settings: WorkerSettings): { db: Database; collections: Collections } {
  try {
    const db = Database.open(settings.folder, settings.hubId, settings.fresh);
    return { db, collections: new Collections(db, settings.members) };
  } catch (error) {
    fail(error);
  }
}

const settings = workerData as WorkerSettings;
const { db, collections } = open(settings);
const intake = new Intake(db, collections, settings);
const reading = new Reading(db, collections, () => systemClock.elapsed());
const turns = new Turns(systemClock);
let sweeping = false;

/** Gives whether there may be more. */
function sweepSome(member?: string): boolean {
  try {
    return collections.sweep(member);
  } catch (error) {
    if (isDamage(error)) fail(error);
    // On a full disk, the sweep after the next write tries again.
    return false;
  }
}

function* sweep(): Steps {
  yield;
  sweeping = false;
  if (sweepSome()) sweepSoon();
}

function sweepSoon(): void {
  if (!sweeping) turns.write(NOBODY, sweep());
  sweeping = true;
}

function* perform(request: Call): Steps<unknown> {
  switch (request.method) {
    case "document":
      return reading.document(request.input);
    case "kindAt":
      return reading.kindAt(request.input);
    case "slice":
      return yield* reading.slice(request.input);
    case "query":
      return yield* search(db, request.input);
    case "ingest":
      return yield* intake.take(request.input);
    case "admit":
      return collections.admit(request.input);
    case "remove":
      intake.forget(request.input);
      return collections.remove(request.input);
  }
}

/** The buffers of an output, which move to the main thread without a copy. */
function buffersIn(output: unknown): ArrayBuffer[] {
  const bytes = isRecord(output) && "items" in output ? output.items : output;
  return bytes instanceof Uint8Array ? [bytes.buffer as ArrayBuffer] : [];
}

function* answer(request: Call, reads: boolean): Steps {
  const { id } = request;
  let reply: Answer;
  try {
    reply = { id, output: yield* perform(request) };
  } catch (error) {
    // Rows that should have gone must not be served.
    if (!reads || isDamage(error)) fail(error);
    const code = error instanceof StatusError ? error.code : error instanceof UserError ? 400 : undefined;
    reply = { id, error: messageOf(error), code };
  }
  parentPort?.postMessage(reply, "output" in reply ? buffersIn(reply.output) : []);
  if (!reads) sweepSoon();
}

parentPort?.on("message", (request: Request) => {
  if ("ownKinds" in request) return reading.setOwnKinds(request.ownKinds);
  const { owner, method } = request;
  if (READS.has(method)) return turns.read(owner, answer(request, true));
  // Dropped rows count against no quota, so a member's own go before it may store more.
  turns.write(owner, answer(request, false), () => method === "ingest" && sweepSome(owner));
});
sweepSoon();
