import {
  EVENT_ID,
  getScalarValue,
  SCALAR_STYLE,
  type AliasEvent,
  type Event,
  type ScalarEvent,
} from "js-yaml";
import { cloneJson, isRecord, setField, type JsonRecord } from "../data/json.ts";
import { MAX_DEPTH, refusal, TOO_DEEP, type Budget } from "./limits.ts";
import type { Document } from "./source.ts";
import { keyOf, plainScalar, taggedScalar } from "./yaml-scalar.ts";

/** A value, and what repeating it costs. */
interface Anchor {
  value: unknown;
  values: number;
  bytes: number;
  height: number;
}

/** Builds the value of one YAML document from its parser's events, by kubectl's rules. */
export class YamlValues {
  readonly #text: string;
  readonly #events: readonly Event[];
  readonly #budget: Budget;
  readonly #at: (offset: number) => string;
  readonly #where = (): string => this.#at(this.#offset);
  readonly #anchors = new Map<string, Anchor>();
  readonly #offsets = new Map<unknown, number>();
  /** The first event opens the document. */
  #next = 1;
  #offset = 0;
  #values = 0;
  #bytes = 0;
  #deepest = 0;

  constructor(text: string, events: readonly Event[], budget: Budget, at: (offset: number) => string) {
    this.#text = text;
    this.#events = events;
    this.#budget = budget;
    this.#at = at;
  }

  /** `locate` turns an offset in the text into one in its input. */
  document(locate: (offset: number) => number): Document {
    const first = this.#events[1];
    const value = this.#value(0);
    const offset = locate(first && "start" in first ? first.start : this.#offset);
    const offsets = new Map([...this.#offsets].map(([item, start]) => [item, locate(start)]));
    // Aliases share their anchor's value until the whole is known to be within the limits.
    return { value: this.#anchors.size > 0 ? cloneJson(value) : value, offset, offsets };
  }

  #refuse(problem: string): never {
    throw refusal(this.#where(), problem);
  }

  #count(values: number, bytes: number, depth: number): void {
    if (depth > MAX_DEPTH) this.#refuse(TOO_DEEP);
    this.#budget.spend("values", values, this.#where);
    this.#values += values;
    this.#bytes += bytes;
    this.#deepest = Math.max(this.#deepest, depth);
  }

  #closes(): boolean {
    if (this.#events[this.#next]?.type !== EVENT_ID.POP) return false;
    this.#next++;
    return true;
  }

  #value(depth: number): unknown {
    const value = this.#node(depth);
    if (typeof value === "number" && !Number.isFinite(value))
      this.#refuse("JSON has no .inf or .nan; put the value in quotes");
    if (typeof value !== "bigint") return value;
    return Number.isSafeInteger(Number(value)) ? Number(value) : JSON.rawJSON(String(value));
  }

  #node(depth: number): unknown {
    const event = this.#events[this.#next++];
    if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) return null;
    if (event.type === EVENT_ID.ALIAS) return this.#alias(event, depth);
    const [values, bytes, deepest] = [this.#values, this.#bytes, this.#deepest];
    this.#deepest = depth;
    let value: unknown;
    if (event.type === EVENT_ID.SCALAR) value = this.#scalar(event, depth);
    else {
      this.#offset = event.start;
      this.#count(1, 0, depth + 1);
      value = event.type === EVENT_ID.MAPPING ? this.#map(depth + 1) : this.#list(depth + 1);
      if (depth === 2 && event.type === EVENT_ID.MAPPING) this.#offsets.set(value, event.start);
    }
    if (event.anchorStart >= 0) {
      this.#anchors.set(this.#text.slice(event.anchorStart, event.anchorEnd), {
        value,
        values: this.#values - values,
        bytes: this.#bytes - bytes,
        height: this.#deepest - depth,
      });
    }
    this.#deepest = Math.max(this.#deepest, deepest);
    return value;
  }

  #alias(event: AliasEvent, depth: number): unknown {
    this.#offset = event.anchorStart;
    const anchor = this.#anchors.get(this.#text.slice(event.anchorStart, event.anchorEnd));
    if (!anchor) this.#refuse("this alias follows no anchor in its document; quote text that starts with *");
    this.#budget.spend("bytes", anchor.bytes, this.#where);
    this.#count(anchor.values, anchor.bytes, depth + anchor.height);
    return anchor.value;
  }

  #scalar(event: ScalarEvent, depth: number): unknown {
    if (event.valueStart >= 0) this.#offset = event.valueStart;
    const text = getScalarValue(this.#text, event);
    this.#count(1, text.length, depth);
    if (event.tagStart < 0) return event.style === SCALAR_STYLE.PLAIN ? plainScalar(text) : text;
    const value = taggedScalar(text, this.#text.slice(event.tagStart, event.tagEnd));
    if (value === undefined)
      this.#refuse("the value does not fit its tag (!!binary must decode to UTF-8 text); remove the tag");
    return value;
  }

  #list(depth: number): unknown[] {
    const list = [];
    while (!this.#closes()) list.push(this.#value(depth));
    return list;
  }

  #map(depth: number): JsonRecord {
    const map: JsonRecord = {};
    while (!this.#closes()) {
      const event = this.#events[this.#next];
      const key = keyOf(this.#node(depth));
      if (key === undefined)
        this.#refuse("a key is null, a list or a map; quote it, or render the template if this is {{ … }}");
      const value = this.#value(depth);
      if (key === "<<" && event?.type === EVENT_ID.SCALAR && event.style === SCALAR_STYLE.PLAIN)
        this.#merge(map, value);
      else setField(map, key, value);
    }
    return map;
  }

  /** Unlike the YAML standard, kubectl lets a merge replace the keys above it. */
  #merge(map: JsonRecord, value: unknown): void {
    for (const merged of Array.isArray(value) ? value.toReversed() : [value]) {
      if (!isRecord(merged)) this.#refuse("<< merges only maps; give it a map or a list of maps");
      const entries = Object.entries(merged);
      // Merges inside merges copy the same keys again at every level.
      this.#budget.spend("values", entries.length, this.#where);
      for (const [key, item] of entries) setField(map, key, item);
    }
  }
}
