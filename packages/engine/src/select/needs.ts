import { Index } from "@fleetward/shared/data/index";
import { kindOfKey } from "@fleetward/shared/kube/object-key";

/** The hub objects that a placement takes because others refer to them: dependencies, and the parts of packs. */
export class Needs {
  readonly #of = new Map<string, readonly string[]>();
  readonly #needers = new Index<string>();
  readonly #byKind = new Index<string>();

  has(key: string): boolean {
    return this.#needers.get(key).size > 0;
  }

  /** Whether something needs an object, leaving out the needers with this prefix. */
  hasBesides(key: string, prefix: string): boolean {
    return this.#needers
      .get(key)
      .values()
      .some((needer) => !needer.startsWith(prefix));
  }

  /** The one that needs an object, if it is alone in that. */
  onlyNeeder(key: string): string | undefined {
    const [first, second] = this.#needers.get(key);
    return second ? undefined : first;
  }

  of(needer: string): readonly string[] {
    return this.#of.get(needer) ?? [];
  }

  kinds(): MapIterator<string> {
    return this.#byKind.keys();
  }

  /** Says what one object needs now. Gives the keys that it has come to need, or has ceased to. */
  set(needer: string, keys: readonly string[]): string[] {
    const before = this.#of.get(needer) ?? [];
    if (keys.length > 0) this.#of.set(needer, keys);
    else this.#of.delete(needer);
    const now = new Set(keys);
    return [...new Set([...before, ...keys])].filter((key) => {
      const was = this.#needers.get(key).has(needer);
      this.#needers.set(key, needer, now.has(key));
      this.#byKind.set(kindOfKey(key), key, this.has(key));
      return was !== now.has(key);
    });
  }
}
