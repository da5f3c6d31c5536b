import { hash } from "node:crypto";
import { canonicalJson } from "./json.ts";

/** 128 bits of SHA-256, as hex. */
export function digestText(text: string): string {
  return hash("sha256", text, "hex").slice(0, 32);
}

export function digestJson(value: unknown): string {
  return digestText(canonicalJson(value));
}

/** The digest of a set of digests. It ignores order, and a change costs the same at any size. */
export class SetDigest {
  #sum = 0n;

  /** Takes one digest out of the set and puts another in. Either may be absent. */
  replace(before: string | undefined, after: string | undefined): void {
    if (before !== undefined) this.#sum ^= BigInt(`0x${before}`);
    if (after !== undefined) this.#sum ^= BigInt(`0x${after}`);
  }

  toString(): string {
    return this.#sum.toString(16).padStart(32, "0");
  }
}

/** A name that fits a label value: the name itself, or its start and a hash. */
export function fitName(name: string, limit = 63): string {
  if (name.length <= limit) return name;
  return `${name.slice(0, limit - 11).replace(/[^a-z0-9]+$/i, "")}-${digestText(name).slice(0, 10)}`;
}
