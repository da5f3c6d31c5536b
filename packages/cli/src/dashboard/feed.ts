import type { Writable } from "node:stream";
import { printable } from "@fleetward/shared/data/display";
import { HEARTBEAT_MS, type Entry } from "./model.ts";

const COALESCE_MS = 250;

/** JSON without the characters that could reorder or hide the text around them. Members write some of it. */
export function pageJson(data: unknown): string {
  return JSON.stringify(data, (_key, value: unknown) =>
    typeof value === "string" ? printable(value) : value,
  );
}

/** Sends each open page, as server-sent events, the entries that differ from those it has. */
export class Feed {
  readonly #read: () => Map<string, Entry>;
  readonly #pages = new Map<Writable, Map<string, string>>();
  #due = false;

  constructor(read: () => Map<string, Entry>) {
    this.#read = read;
  }

  add(page: Writable): void {
    this.#pages.set(page, new Map());
    const heartbeat = setInterval(() => {
      if (!page.writableNeedDrain) page.write("data: {}\n\n");
    }, HEARTBEAT_MS).unref();
    page.on("drain", () => this.changed());
    page.on("close", () => {
      clearInterval(heartbeat);
      this.#pages.delete(page);
    });
    page.write("retry: 1000\n\n");
    this.#send();
  }

  changed(): void {
    if (this.#due) return;
    this.#due = true;
    setTimeout(() => {
      this.#due = false;
      this.#send();
    }, COALESCE_MS).unref();
  }

  #send(): void {
    // A slow page skips states rather than queueing them, and catches up when it has drained.
    const ready = [...this.#pages].filter(([page]) => !page.writableNeedDrain);
    if (ready.length === 0) return;
    const now = new Map([...this.#read()].map(([id, entry]) => [id, pageJson(entry)]));
    for (const [page, before] of ready) {
      const fields = [...new Set([...now.keys(), ...before.keys()])]
        .filter((id) => now.get(id) !== before.get(id))
        .map((id) => `${JSON.stringify(id)}:${now.get(id) ?? "null"}`);
      this.#pages.set(page, now);
      if (fields.length > 0) page.write(`data: {${fields.join()}}\n\n`);
    }
  }
}
