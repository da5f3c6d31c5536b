import { MIB } from "@fleetward/shared/manifests/limits";

const MAX_BYTES = 64 * MIB;
export const OVERGROWN = `the Overrides add more than the limit of ${MAX_BYTES / MIB} MiB to this member's objects; narrow their targets, or add less`;

/** What one rendering adds to its source. A small entry that applies to many objects could otherwise fill the memory. */
export class Growth {
  readonly #of = new Map<string, number>();
  readonly #refused = new Set<string>();
  #total = 0;
  #hasShrunk = false;

  /** Notes how much larger an object becomes. If there is no room, it gives false, and the old size still counts. */
  admit(key: string, bytes: number): boolean {
    const change = Math.max(bytes, 0) - (this.#of.get(key) ?? 0);
    if (this.#total + change > MAX_BYTES) {
      this.#refused.add(key);
      return false;
    }
    this.#refused.delete(key);
    if (bytes > 0) this.#of.set(key, bytes);
    else this.#of.delete(key);
    this.#total += change;
    this.#hasShrunk ||= change < 0;
    return true;
  }

  /** The refused objects, if room has been made since the last call. */
  takeRetries(): string[] {
    const retries = this.#hasShrunk ? [...this.#refused] : [];
    this.#hasShrunk = false;
    return retries;
  }
}
