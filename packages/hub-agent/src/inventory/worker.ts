// The thread that owns the database. Every import here adds to the hub agent's memory.
import { parentPort, workerData } from "node:worker_threads";
import { messageOf, UserError } from "@fleetward/shared/errors";
import type { Answer, Request, WorkerSettings } from "./calls.ts";
import { Database, isDamage } from "./database.ts";
import { Intake } from "./intake.ts";
import { search } from "./search.ts";
import { Shelves } from "./shelves.ts";
import { Turns, type Task } from "./turns.ts";

/** Ends the thread. The next one starts from the list of members, and from a new file if this one is damaged. */
function fail(error: unknown): never {
  throw Object.assign(new Error(messageOf(error)), isDamage(error) ? { damaged: true } : {});
}

function open(settings: WorkerSettings): { db: Database; shelves: Shelves } {
  try {
    const db = Database.open(settings.folder, settings.hubId, settings.fresh);
    return { db, shelves: new Shelves(db, settings.members) };
  } catch (error) {
    fail(error);
  }
}

const settings = workerData as WorkerSettings;
const { db, shelves } = open(settings);
const intake = new Intake(db, shelves, settings);
const turns = new Turns();
let sweeping = false;

function* sweep(): Task {
  yield;
  sweeping = false;
  try {
    if (shelves.sweep()) sweepSoon();
  } catch (error) {
    // On a full disk, the sweep after the next write tries again.
    if (isDamage(error)) fail(error);
  }
}

function sweepSoon(): void {
  if (!sweeping) turns.write(sweep());
  sweeping = true;
}

function* perform(request: Request): Task<unknown> {
  switch (request.method) {
    case "kinds":
      return shelves.kinds(request.input);
    case "query":
      return yield* search(db, request.input);
    case "ingest":
      return yield* intake.take(request.input);
    case "admit":
      return shelves.admit(request.input);
    case "remove":
      intake.forget(request.input);
      return shelves.remove(request.input);
  }
}

function* answer(request: Request, reads: boolean): Task {
  const { id } = request;
  let reply: Answer;
  try {
    reply = { id, output: yield* perform(request) };
  } catch (error) {
    // Rows that should have gone must not be served.
    if (!reads || isDamage(error)) fail(error);
    reply = { id, error: messageOf(error), byUser: error instanceof UserError };
  }
  parentPort?.postMessage(reply);
  if (!reads) sweepSoon();
}

parentPort?.on("message", (request: Request) => {
  if (request.method === "kinds" || request.method === "query") turns.read(answer(request, true));
  else turns.write(answer(request, false));
});
sweepSoon();
