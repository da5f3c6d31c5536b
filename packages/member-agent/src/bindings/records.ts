import {
  APPLIED_BINDINGS,
  appliedBindingName,
  type AppliedBinding,
} from "@fleetward/shared/api/applied-binding";
import { findCondition } from "@fleetward/shared/api/conditions";
import { ensureCrds } from "@fleetward/shared/api/install-crds";
import { CONDITION, MANAGER } from "@fleetward/shared/api/names";
import { writeStatus } from "@fleetward/shared/api/status-writer";
import { sameJson } from "@fleetward/shared/data/json";
import { sortedBy } from "@fleetward/shared/data/order";
import { hasStatus } from "@fleetward/shared/kube/api-error";
import type { KubeClient } from "@fleetward/shared/kube/client";
import { kindKey } from "@fleetward/shared/kube/object-key";
import { WatchCache } from "@fleetward/shared/kube/watch-cache";
import { PLACEMENT_KEY } from "@fleetward/shared/link/protocol";
import type { Log } from "@fleetward/shared/runtime/log";
import type { Binding, Ledger } from "./ledger.ts";
import { receiptEntries } from "./receipts.ts";
import { statusOf } from "./status.ts";

export interface RecordsOptions {
  client: KubeClient;
  hub: string;
  installCrds: boolean;
  log: Log;
  signal: AbortSignal;
}

/** The AppliedBindings, from which a restarted agent learns where to look for its objects. */
export class Records {
  readonly cache: WatchCache<AppliedBinding>;
  readonly #options: RecordsOptions;
  /** The last change asked for each placement. They run in turn, so that an older spec cannot land last. */
  readonly #changes = new Map<string, Promise<void>>();

  constructor(options: RecordsOptions) {
    this.#options = options;
    this.cache = new WatchCache(options.client, APPLIED_BINDINGS, options);
  }

  async load(ledger: Ledger): Promise<void> {
    await this.cache.ready;
    for (const record of this.cache.values()) {
      const { hub, placement, policy, kinds = [], receipts = [] } = record.spec;
      if (hub !== this.#options.hub || !PLACEMENT_KEY.test(placement)) continue;
      const binding = ledger.binding(placement);
      const orphaned = findCondition(record, CONDITION.orphaned);
      binding.policy = policy;
      binding.orphaned = orphaned?.status === "True" ? orphaned.message : undefined;
      for (const kind of kinds) ledger.addKind(binding, kind);
      for (const receipt of receipts) ledger.recall(binding, receipt);
    }
  }

  /** Resolves when the binding's record lists this kind, which it must before the kind's first object. */
  async cover(binding: Binding, kind: string): Promise<void> {
    const spec = this.#stored(binding)?.spec;
    const listed = spec?.hub === this.#options.hub && spec.kinds?.some((type) => kindKey(type) === kind);
    if (!listed) await this.writeSpec(binding);
  }

  writeSpec(binding: Binding): Promise<void> {
    const { client, hub, installCrds } = this.#options;
    return this.#inTurn(binding, async () => {
      const { placement, policy = { onRemove: "Keep" } } = binding;
      const kinds = sortedBy(binding.kinds.values(), kindKey);
      const spec = { hub, placement, policy, kinds, receipts: receiptEntries(binding) };
      if (sameJson(this.#stored(binding)?.spec, spec)) return;
      const body = { metadata: { name: appliedBindingName(placement) }, spec };
      const write = (): Promise<AppliedBinding> =>
        client.apply(APPLIED_BINDINGS, body, { manager: MANAGER.member });
      const stored = await write().catch(async (error: unknown) => {
        if (!hasStatus(error, 404)) throw error;
        await ensureCrds(client, "member", installCrds);
        return write();
      });
      this.cache.observe(stored);
    });
  }

  async writeStatus(binding: Binding): Promise<void> {
    const record = this.#stored(binding);
    if (record) await writeStatus(this.#options.client, this.cache, record, statusOf(binding, record.status));
  }

  delete(binding: Binding): Promise<void> {
    return this.#inTurn(binding, async () => {
      const record = this.#stored(binding);
      if (record?.spec.hub !== this.#options.hub) return;
      await this.#options.client.delete(APPLIED_BINDINGS, record.metadata, { uid: record.metadata.uid });
    });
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
