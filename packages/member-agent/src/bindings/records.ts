import {
  APPLIED_BINDINGS,
  appliedBindingName,
  type AppliedBinding,
} from "@fleetward/shared/api/applied-binding";
import { findCondition } from "@fleetward/shared/api/conditions";
import { ensureCrds } from "@fleetward/shared/api/install-crds";
import { ANNOTATION, CONDITION, MANAGER } from "@fleetward/shared/api/names";
import type { ReleaseProgress } from "@fleetward/shared/api/release-progress";
import { writeStatus } from "@fleetward/shared/api/status-writer";
import { sameJson } from "@fleetward/shared/data/json";
import { sortedBy } from "@fleetward/shared/data/order";
import { hasStatus } from "@fleetward/shared/kube/api-error";
import { kindKey, parseObjectKey } from "@fleetward/shared/kube/object-key";
import { WatchCache } from "@fleetward/shared/runtime/watch-cache";
import { PLACEMENT_KEY } from "@fleetward/shared/link/protocol";
import type { Ports } from "@fleetward/shared/runtime/ports";
import type { LiveObjects } from "../objects/live-objects.ts";
import { receiptEntries } from "./receipts.ts";
import { orderOf, type Assignment, type Binding } from "./state.ts";
import { statusOf } from "./status.ts";
import type { BindingStore } from "./store.ts";

export const BEHIND = "behind";

type StoredNamespace = NonNullable<AppliedBinding["spec"]["namespaces"]>[number];

export interface RecordsOptions extends Ports {
  /** The hub's id. */
  hub: string;
  /** The agent's own namespace. */
  namespace: string;
  installCrds: boolean;
}

/** What the agent knows of its bindings: from the hub, from its watches, and from the AppliedBindings. */
export interface BindingState extends RecordsOptions {
  store: BindingStore;
  live: LiveObjects;
  records: Records;
}

/** The AppliedBindings, from which a restarted agent learns where to look for its objects. */
export class Records {
  readonly cache: WatchCache<AppliedBinding>;
  readonly #options: RecordsOptions;
  readonly #store: BindingStore;
  /** The last change asked for each placement. They run in turn, so that an older spec cannot land last. */
  readonly #changes = new Map<string, Promise<void>>();

  /** The placements whose last copy digest may or may not have been written. */
  readonly #inDoubt = new Set<string>();
  /** The seal that this agent last loaded or wrote, and the one that it is writing. */
  readonly #ownSeals = new WeakMap<Binding, (string | undefined)[]>();

  constructor(options: RecordsOptions, store: BindingStore) {
    this.#store = store;
    this.#options = options;
    this.cache = new WatchCache(options.kube, APPLIED_BINDINGS, options);
    this.cache.onChange(({ after }) => after && this.#takeReleases(after));
  }

  async load(): Promise<void> {
    const store = this.#store;
    await this.cache.ready;
    for (const record of this.cache.values()) {
      const { hub, placement, policy, kinds = [], receipts = [], namespaces, incumbentIn } = record.spec;
      if (hub !== this.#options.hub || !PLACEMENT_KEY.test(placement)) continue;
      const binding = store.binding(placement);
      const orphaned = findCondition(record, CONDITION.orphaned);
      binding.policy = policy;
      this.#ownSeals.set(binding, [this.copyDigest(binding)]);
      // Only an agent that did not keep Placements out wrote records without `namespaces`.
      binding.incumbentIn = !namespaces && placement.includes("/") ? "" : incumbentIn;
      binding.orphaned = orphaned?.status === "True" ? orphaned.message : undefined;
      for (const kind of kinds) store.addKind(binding, kind);
      for (const receipt of receipts) store.recall(binding, receipt);
      this.#takeReleases(record);
    }
  }

  /** Resolves when the binding's record lists this kind, which it must before the kind's first object. */
  async cover(binding: Binding, kind: string): Promise<void> {
    const spec = this.#stored(binding)?.spec;
    const listed = spec?.hub === this.#options.hub && spec.kinds?.some((type) => kindKey(type) === kind);
    if (!listed) await this.writeSpec(binding);
  }

  writeSpec(binding: Binding): Promise<void> {
    const { kube, hub, installCrds } = this.#options;
    return this.#inTurn(binding, async () => {
      const { placement, policy = { onRemove: "Keep" }, incumbentIn } = binding;
      const kinds = sortedBy(binding.kinds.values(), kindKey);
      const namespaces = this.#namespaces(binding);
      const receipts = receiptEntries(binding);
      const spec = { hub, placement, policy, kinds, receipts, namespaces, incumbentIn };
      const { releases: _releases, unlock: _unlock, ...known } = this.#stored(binding)?.spec ?? {};
      if (sameJson(known, spec)) return;
      const body = { metadata: { name: appliedBindingName(placement) }, spec };
      const write = (): Promise<AppliedBinding> =>
        kube.apply(APPLIED_BINDINGS, body, { manager: MANAGER.member });
      const stored = await write().catch(async (error: unknown) => {
        if (!hasStatus(error, 404)) throw error;
        await ensureCrds(this.#options, "member", installCrds);
        return write();
      });
      this.cache.observe(stored);
    });
  }

  /** Brings the progress of a binding's releases up to date from the API server, since another agent may have written it. */
  async reread({ placement }: Binding): Promise<AppliedBinding | undefined> {
    const record = await this.#options.kube.get(APPLIED_BINDINGS, { name: appliedBindingName(placement) });
    this.cache.observe(record);
    return record?.spec.hub === this.#options.hub ? record : undefined;
  }

  /** Whether a binding's record has lost the progress that this agent knows of. */
  lacksReleases(binding: Binding): boolean {
    return binding.turns.progress.size > 0 && this.#stored(binding)?.spec.releases === undefined;
  }

  /** Stores the progress of a binding's releases, unless the record has changed since it was read. */
  async writeReleases({ metadata }: AppliedBinding, releases: ReleaseProgress[]): Promise<void> {
    const patch = { metadata: { resourceVersion: metadata.resourceVersion }, spec: { releases } };
    const stored = await this.#options.kube.patch(APPLIED_BINDINGS, metadata, patch, {
      manager: MANAGER.hooks,
    });
    if (!stored.spec.releases)
      throw new Error("the member's AppliedBinding CRD lacks spec.releases; upgrade it");
    this.cache.observe(stored);
  }

  async writeStatus(binding: Binding): Promise<void> {
    const record = this.#stored(binding);
    if (record) await writeStatus(this.#options, this.cache, record, statusOf(binding, record.status));
  }

  /** The Pod Security labels of a hub namespace, as the hub has sent them or else as they are stored. */
  podSecurity(binding: Binding, name: string): Record<string, string> | undefined {
    const told = this.#store.hubNamespaces.get(name);
    if (told?.podSecurity) return told.podSecurity;
    const stored = this.#storedNamespaces(binding).find((entry) => entry.name === name)?.podSecurity;
    const hubHasNone = told && told.problem === undefined;
    return stored ?? (hubHasNone ? {} : undefined);
  }

  /** The UID of a placement's record, if it has one from this hub. */
  uid(placement: string): string | undefined {
    const record = this.cache.get(appliedBindingName(placement));
    return record?.spec.hub === this.#options.hub ? record.metadata.uid : undefined;
  }

  copyDigest(binding: Binding): string | undefined {
    return this.#stored(binding)?.metadata.annotations?.[ANNOTATION.seal];
  }

  /** Asks the API server, since the watch may trail another agent's write. */
  async readCopyDigest({ placement }: Binding): Promise<string | undefined> {
    const record = await this.#options.kube.get(APPLIED_BINDINGS, { name: appliedBindingName(placement) });
    return record?.metadata.annotations?.[ANNOTATION.seal];
  }

  /** Whether a seal is as this agent left it. Another agent changes it before it replaces or removes an object. */
  isOwnSeal(binding: Binding, seal: string | undefined): boolean {
    return this.#ownSeals.get(binding)?.includes(seal) ?? seal === undefined;
  }

  /**
   * Whether this agent may write a binding's record and copy: no other has since, or else this one has the link. It
   * then first has the hub repeat its orders, since a seal of its own would pass earlier links' off as current.
   */
  async isInCharge(binding: Binding): Promise<boolean> {
    if (this.isOwnSeal(binding, this.copyDigest(binding))) return true;
    const { link } = this.#store;
    if (!link || !(await link.roundTrip())) return false;
    const ordersOf = ({ assignments }: Binding): Assignment[] =>
      [...assignments.values()].filter((one) => one.delivered ?? one.removal);
    if (ordersOf(binding).every((one) => link.heard.has(orderOf(one)))) return true;
    // This ends the link, and any order that stayed would be an earlier one on the next, which would end that too.
    const taken = [...this.#store.bindings.values()].filter(
      (one) => !this.isOwnSeal(one, this.copyDigest(one)),
    );
    for (const assignment of taken.flatMap(ordersOf)) this.#store.distrust(assignment);
    return false;
  }

  /** Records the digest of the stored copy that is current, or that none is. */
  writeCopyDigest(binding: Binding, copyDigest: string | undefined): Promise<void> {
    const { kube } = this.#options;
    const { placement } = binding;
    const [name, wanted] = [appliedBindingName(placement), copyDigest ?? BEHIND];
    const write = async (resourceVersion?: string): Promise<void> => {
      const [uid, seal] = [this.uid(placement), this.copyDigest(binding)];
      if (!uid || (copyDigest && !(await this.isInCharge(binding)))) return;
      // Any agent may mark a copy as behind, but that must not hide that another has been at work.
      const own = copyDigest || this.isOwnSeal(binding, seal) ? [wanted] : [];
      if ((seal ?? BEHIND) !== wanted || this.#inDoubt.has(placement)) {
        const metadata = { name, uid, resourceVersion, annotations: { [ANNOTATION.seal]: wanted } };
        this.#inDoubt.add(placement);
        this.#ownSeals.set(binding, own.length > 0 ? [seal, wanted] : []);
        this.cache.observe(await kube.apply(APPLIED_BINDINGS, { metadata }, { manager: MANAGER.copies }));
        this.#inDoubt.delete(placement);
      } else if (!copyDigest) return;
      this.#ownSeals.set(binding, own);
    };
    return this.#inTurn(binding, () =>
      write(this.#stored(binding)?.metadata.resourceVersion).catch(async (error: unknown) => {
        if (!hasStatus(error, 409)) throw error;
        this.cache.observe(await kube.get(APPLIED_BINDINGS, { name }));
        return write();
      }),
    );
  }

  delete(binding: Binding): Promise<void> {
    return this.#inTurn(binding, async () => {
      const record = this.#stored(binding);
      if (record?.spec.hub !== this.#options.hub) return;
      await this.#options.kube.delete(APPLIED_BINDINGS, record.metadata, { uid: record.metadata.uid });
    });
  }

  /** A record that was deleted comes back without its releases. Memory then stands in until they are written again. */
  #takeReleases({ spec: { hub, placement, releases } }: AppliedBinding): void {
    const binding = this.#store.bindings.get(placement);
    if (!binding || hub !== this.#options.hub) return;
    if (!releases) return void this.#store.emit("releases", binding);
    if (sameJson(releases, [...binding.turns.progress.values()])) return;
    this.#store.setTurns(binding, { progress: new Map(releases.map((one) => [one.origin, one])) });
  }

  #namespaces(binding: Binding): StoredNamespace[] {
    const names = new Set(binding.assignments.keys().map((key) => parseObjectKey(key).namespace));
    // Until the hub has sent everything, a deleted object has no assignment, so the stored namespaces are kept.
    if (!binding.digest) for (const { name } of this.#storedNamespaces(binding)) names.add(name);
    return [...names].sort().flatMap((name) => {
      const podSecurity = this.podSecurity(binding, name);
      return podSecurity ? [{ name, podSecurity }] : [];
    });
  }

  #storedNamespaces(binding: Binding): StoredNamespace[] {
    const spec = this.#stored(binding)?.spec;
    return spec?.hub === this.#options.hub ? (spec.namespaces ?? []) : [];
  }

  #stored({ placement }: Binding): AppliedBinding | undefined {
    return this.cache.get(appliedBindingName(placement));
  }

  async #inTurn({ placement }: Binding, change: () => Promise<void>): Promise<void> {
    const turn = (this.#changes.get(placement) ?? Promise.resolve()).then(change, change);
    this.#changes.set(placement, turn);
    try {
      await turn;
    } finally {
      if (this.#changes.get(placement) === turn) this.#changes.delete(placement);
    }
  }
}
