import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import type { Override } from "@fleetward/shared/api/override";
import type { Placement } from "@fleetward/shared/api/placement";
import { digestJson } from "@fleetward/shared/data/digest";
import { Index } from "@fleetward/shared/data/index";
import { kindOfKey } from "@fleetward/shared/kube/object-key";
import type { Steps } from "@fleetward/shared/runtime/slices";
import { overLimit } from "../render/overrides/holds.ts";
import { editsReferences, mayEditReferences, needsAdded } from "../render/overrides/needs.ts";
import { resolveEntries, type ResolvedEntry } from "../render/overrides/resolve.ts";
import { isEligible } from "./member-eligibility.ts";
import { objectOf, type Manifest } from "../objects/manifest-set.ts";

/** By member: its override entries, or none if they cannot change what the placement needs. */
export type EntriesByMember = Map<string, readonly ResolvedEntry[]>;

export function entriesByMember(
  placement: Placement,
  overrides: readonly Override[],
  members: Iterable<MemberCluster>,
): EntriesByMember {
  const byMember: EntriesByMember = new Map();
  if (placement.spec.dependencies === false || !mayEditReferences(overrides)) return byMember;
  // Such a placement is not rendered, so its members keep what they have.
  if (overLimit(placement, overrides)) return byMember;
  for (const member of members) {
    const entries = isEligible(placement, member) ? resolveEntries(overrides, member) : [];
    if (entries.some(({ entry }) => editsReferences(entry))) byMember.set(member.metadata.name, entries);
  }
  return byMember;
}

/** The objects that can refer to others, from one hub object or one envelope. */
export interface Referrers {
  manifests: readonly Manifest[];
  /** Whether a dependency of theirs may come from the hub. */
  mayBring?: (key: string) => boolean;
}

/**
 * The dependencies that only a member's Overrides name. A selection takes those of all members, and each member's
 * rendering leaves out the ones that it does not need. Members with equal entries are worked out once.
 */
export class OverriddenNeeds {
  /** By member, the digest of its entries. */
  readonly #digests = new Map<string, string>();
  readonly #members = new Index<string>();
  readonly #entries = new Map<string, readonly ResolvedEntry[]>();
  /** By the key of a hub object. `added` is by the digest of entries. */
  readonly #referrers = new Map<string, Referrers & { added: Map<string, string[]> }>();
  /** By kind, the hub objects for which `needs` last gave an object of it. */
  readonly #needersOf = new Index<string>();

  /** The kinds of the dependencies that only Overrides name. */
  kinds(): string[] {
    return [...this.#needersOf.keys()].sort();
  }

  /** The hub objects that have referrers. */
  sources(): string[] {
    return [...this.#referrers.keys()];
  }

  /** Takes the entries of these members, or of all. Gives whether `needs` may now answer otherwise. */
  setEntries(byMember: EntriesByMember, members?: readonly string[]): boolean {
    const before = new Set(this.#entries.keys());
    for (const member of members ?? new Set([...this.#digests.keys(), ...byMember.keys()])) {
      const [old, entries] = [this.#digests.get(member), byMember.get(member)];
      if (old) {
        this.#digests.delete(member);
        this.#members.set(old, member, false);
        if (this.#members.get(old).size === 0) this.#entries.delete(old);
      }
      if (!entries) continue;
      const digest = digestJson(entries);
      this.#digests.set(member, digest);
      this.#members.set(digest, member, true);
      this.#entries.set(digest, entries);
    }
    return this.#referrers.size > 0 && before.symmetricDifference(this.#entries).size > 0;
  }

  /** Gives whether they have changed. */
  setReferrers(source: string, referrers: Referrers | undefined): boolean {
    if (!referrers?.manifests.length) return this.#referrers.delete(source);
    const known = this.#referrers.get(source)?.manifests;
    const { manifests } = referrers;
    if (known?.length === manifests.length && manifests.every((one, i) => one === known[i])) return false;
    this.#referrers.set(source, { ...referrers, added: new Map() });
    return true;
  }

  *needs(source: string): Steps<string[]> {
    const keys = yield* this.#added(source);
    const kinds = new Set(keys.map(kindOfKey));
    for (const kind of new Set([...this.#needersOf.keys(), ...kinds]))
      this.#needersOf.set(kind, source, kinds.has(kind));
    return keys;
  }

  *#added(source: string): Steps<string[]> {
    const referrers = this.#referrers.get(source);
    if (!referrers) return [];
    const { manifests, mayBring = () => true, added } = referrers;
    for (const digest of added.keys()) if (!this.#entries.has(digest)) added.delete(digest);
    const missing = [...this.#entries].filter(([digest]) => !added.has(digest));
    for (const manifest of missing.length > 0 ? manifests : []) {
      const object = objectOf(manifest);
      for (const [digest, entries] of missing) {
        const keys = added.get(digest) ?? [];
        for (const key of needsAdded(object, entries)) if (mayBring(key)) keys.push(key);
        added.set(digest, keys);
        yield;
      }
    }
    return [...new Set([...added.values()].flat())];
  }
}
