import { ANNOTATION, LABEL, MANAGER } from "@fleetward/shared/api/names";
import { digestText } from "@fleetward/shared/data/digest";
import { canonicalJson } from "@fleetward/shared/data/json";
import { UserError } from "@fleetward/shared/errors";
import { ONLY_IF_ABSENT } from "@fleetward/shared/kube/client";
import {
  encodeSecretData,
  nameKey,
  SECRETS,
  secretValue,
  type DataObject,
} from "@fleetward/shared/kube/resource";
import { WatchCache } from "@fleetward/shared/kube/watch-cache";
import type { HubContext } from "../context.ts";
import { rolloutRecord, type RolloutRecord } from "./record.ts";

const COMPONENT = "rollout";
const KEY = "record";

/** Keeps each placement's rollout record in a Secret, which unlike a status survives a backup. */
export class RecordStore {
  readonly #hub: HubContext;
  readonly #cache: WatchCache<DataObject>;
  /** By placement: the UID of a deleted record that the cache may still hold. */
  readonly #deleted = new Map<string, string | undefined>();

  constructor(hub: HubContext) {
    const { client, namespace, log, signal } = hub;
    this.#hub = hub;
    const labelSelector = `${LABEL.component}=${COMPONENT}`;
    this.#cache = new WatchCache(client, SECRETS, { namespace, labelSelector, log, signal });
  }

  synced(): Promise<void> {
    return this.#cache.ready;
  }

  onChange(listener: (placement: string) => void): void {
    this.#cache.onChange(({ before, after }) => {
      const placement = (after ?? before)?.metadata.annotations?.[ANNOTATION.placement];
      if (placement) listener(placement);
    });
  }

  has(placement: string): boolean {
    return this.#secret(placement) !== undefined;
  }

  get(placement: string): RolloutRecord | undefined {
    const secret = this.#secret(placement);
    if (!secret) return undefined;
    try {
      return rolloutRecord.parse(JSON.parse(secretValue(secret, KEY) ?? ""));
    } catch {
      throw new UserError(
        `the Secret ${nameKey(secret.metadata)} is not a rollout record; restore it, or delete it to start the rollout over`,
      );
    }
  }

  /** Writes a record, unless it is stored already. It fails if the stored one is not the one last read. */
  async put(placement: string, record: RolloutRecord): Promise<void> {
    const [secret, text] = [this.#secret(placement), canonicalJson(record)];
    if (secretValue(secret, KEY) === text) return;
    const metadata = {
      ...this.#name(placement),
      resourceVersion: secret?.metadata.resourceVersion ?? ONLY_IF_ABSENT,
      labels: { [LABEL.generated]: "true", [LABEL.component]: COMPONENT },
      annotations: { [ANNOTATION.placement]: placement },
    };
    const body = { metadata, data: encodeSecretData({ [KEY]: text }) };
    this.#cache.observe(await this.#hub.client.apply(SECRETS, body, { manager: MANAGER.rollout }));
  }

  /** Asks the server, since the cache may not yet have a record whose write went unanswered. */
  async delete(placement: string): Promise<void> {
    const { metadata } =
      (await this.#hub.client.get(SECRETS, this.#name(placement))) ?? this.#secret(placement) ?? {};

    if (!metadata) return;
    await this.#hub.client.delete(SECRETS, metadata, { uid: metadata.uid });
    this.#deleted.set(placement, metadata.uid);
  }

  #name(placement: string): { name: string; namespace: string } {
    return { name: `fleetward-rollout-${digestText(placement)}`, namespace: this.#hub.namespace };
  }

  #secret(placement: string): DataObject | undefined {
    const secret = this.#cache.get(nameKey(this.#name(placement)));
    if (secret && secret.metadata.uid === this.#deleted.get(placement)) return undefined;
    this.#deleted.delete(placement);
    return secret;
  }
}
