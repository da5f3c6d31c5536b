import type { Problem } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import { brokenRule } from "@fleetward/shared/api/tenancy";
import { messageOf } from "@fleetward/shared/errors";
import type { Catalog } from "@fleetward/shared/kube/discovery";
import {
  describeKey,
  describeKind,
  kindOfKey,
  objectKey,
  parseObjectKey,
} from "@fleetward/shared/kube/object-key";
import { nameKey } from "@fleetward/shared/kube/resource";
import type { Change } from "@fleetward/shared/kube/watch-cache";
import { Inputs } from "./inputs.ts";
import { ManifestSet } from "./manifest-set.ts";
import { kindsToRead, selects, type KindsToRead } from "./query.ts";
import { resourceId, type Reader, type SourceKind, type SourceKinds } from "./source-kind.ts";
import type { Content, Source } from "./source.ts";

/** How long a kind may take over its first list, or keep failing, before it is reported and passed over. */
const PATIENCE_MS = 15_000;

/** Why an object that a member holds is not among a placement's objects. */
export type Absence = "deleted" | "unmatched" | "kindGone" | "undecided";

export interface SelectionHost {
  sources: SourceKinds;
  hubNamespace: string;
  catalog: () => Catalog;
  /** Asks for `evaluate` to be called. */
  reevaluate: (key: string, afterMs?: number) => void;
  /** The selection's objects or problems have changed. */
  changed: (key: string) => void;
}

/** The hub objects that one placement selects, kept current one change at a time. */
export class Selection implements Reader {
  readonly key: string;
  readonly namespace: string | undefined;
  readonly manifests = new ManifestSet();
  readonly inputs = new Inputs();
  /** The placement as it was when the selection last caught up. Undefined while it has not. */
  evaluated: Placement | undefined;
  #placement: Placement;
  #plan: KindsToRead = { kinds: new Map(), problems: [] };
  /** Why the content of some selected objects could not be fetched. */
  #unloaded = new Map<SourceKind, unknown>();
  readonly #host: SelectionHost;
  readonly #kinds = new Map<string, SourceKind>();
  readonly #selected = new Map<string, Content>();
  readonly #refused = new Map<string, Problem>();

  constructor(placement: Placement, host: SelectionHost) {
    this.key = nameKey(placement.metadata);
    this.namespace = placement.metadata.namespace;
    this.#placement = placement;
    this.#host = host;
  }

  wants(source: Source): boolean {
    return source.selectable && selects(this.#placement, source, this.#host.hubNamespace);
  }

  changed({ before, after, deleted }: Change<Source>): void {
    const source = after ?? before;
    if (!source) return;
    const content = after && this.wants(after) ? after.content : undefined;
    if (this.#set(objectKey(source), content, !after && !deleted)) this.#host.changed(this.key);
  }

  stateChanged(): void {
    this.#host.reevaluate(this.key);
  }

  /** Catches up with a changed placement or catalog. It asks to be called again until every kind has answered. */
  async evaluate(placement: Placement): Promise<void> {
    const { uid, generation } = placement.metadata;
    const same = uid === this.evaluated?.metadata.uid && generation === this.evaluated?.metadata.generation;
    this.#placement = placement;
    if (this.#subscribe() || !same) this.evaluated = undefined;
    const kinds = [...this.#kinds.values()];
    const awaited = kinds.find(
      ({ synced, failure, started }) => !synced && !failure && Date.now() - started < PATIENCE_MS,
    );
    if (awaited) return this.#host.reevaluate(this.key, awaited.started + PATIENCE_MS - Date.now());
    const unloaded = new Map<SourceKind, unknown>();
    for (const kind of kinds.filter(({ failure }) => !failure)) {
      await kind.load(this.#lacking(kind)).catch((error: unknown) => unloaded.set(kind, error));
    }
    this.#unloaded = unloaded;
    const trailing = kinds.some(
      (kind) => !kind.failure && !unloaded.has(kind) && this.#lacking(kind).length > 0,
    );
    if (trailing) return this.#host.reevaluate(this.key, 100);
    if (unloaded.size > 0 || kinds.some(({ failure }) => failure))
      this.#host.reevaluate(this.key, PATIENCE_MS / 3);
    this.#takeStock();
    this.evaluated = placement;
    this.#host.changed(this.key);
  }

  problems(): Problem[] {
    const unreadable = [...this.#kinds].flatMap(([key, kind]) => {
      const lasting = !kind.synced || Date.now() - (kind.failingSince ?? Infinity) > PATIENCE_MS;
      const failure = this.#unloaded.get(kind) ?? (lasting ? (kind.failure ?? "no answer") : undefined);
      // A wildcard is not held to account for a kind from which it has taken nothing.
      const matters =
        failure &&
        (this.#plan.kinds.get(key)?.named ||
          kind.sources(this.namespace).some((source) => this.wants(source)));
      if (!matters) return [];
      return {
        object: describeKind(key),
        reason: REASON.sourceUnavailable,
        message: `the hub cannot read this kind: ${messageOf(failure)}`,
      };
    });
    return [...this.#plan.problems, ...unreadable, ...this.#refused.values()];
  }

  whyAbsent(key: string): Absence {
    const kind = this.#kinds.get(kindOfKey(key));
    const catalog = this.#host.catalog();
    if (!this.evaluated || this.#refused.has(key)) return "undecided";
    if (!kind)
      return catalog.preferred(kindOfKey(key)) && !this.#plan.problems.some(isLostKind)
        ? "unmatched"
        : "kindGone";
    if (!kind.synced || kind.failure) return "undecided";
    const source = kind.get(nameKey(parseObjectKey(key)));
    if (source && this.wants(source)) return "undecided";
    return source && !source.metadata.deletionTimestamp ? "unmatched" : "deleted";
  }

  close(): void {
    this.evaluated = undefined;
    for (const kind of this.#kinds.values()) this.#host.sources.unsubscribe(kind, this);
    this.#kinds.clear();
  }

  /** Gives whether any watch changed. */
  #subscribe(): boolean {
    const before = [...this.#kinds.values()];
    this.#plan = kindsToRead(this.#placement, this.#host.catalog());
    this.#kinds.clear();
    for (const [key, { resource }] of this.#plan.kinds)
      this.#kinds.set(key, this.#host.sources.subscribe(resource, this));
    const now = new Set(this.#kinds.values().map(({ resource }) => resourceId(resource)));
    const dropped = before.filter(({ resource }) => !now.has(resourceId(resource)));
    for (const kind of dropped) this.#host.sources.unsubscribe(kind, this);
    return dropped.length > 0 || now.size !== before.length;
  }

  #lacking(kind: SourceKind): Source[] {
    return kind.sources(this.namespace).filter((source) => !source.content && this.wants(source));
  }

  #takeStock(): void {
    const stale = new Set(this.#selected.keys());
    for (const kind of this.#kinds.values()) {
      for (const source of kind.sources(this.namespace)) {
        if (!this.wants(source)) continue;
        stale.delete(objectKey(source));
        if (source.content) this.#set(objectKey(source), source.content, false);
      }
      kind.dropUnwanted(this.namespace);
    }
    for (const key of stale) this.#set(key, undefined, false);
  }

  /** Gives whether anything changed. */
  #set(key: string, content: Content | undefined, vanished: boolean): boolean {
    const before = this.#selected.get(key);
    if (content) this.#selected.set(key, content);
    else this.#selected.delete(key);
    const rule = content && brokenRule(this.key, key, this.#host.hubNamespace);
    if (rule) this.#refused.set(key, { object: describeKey(key), reason: REASON.notAllowed, message: rule });
    else this.#refused.delete(key);
    this.manifests.set(key, rule ? undefined : content?.manifest, vanished);
    this.inputs.replace(kindOfKey(key), before?.input, content?.input);
    return before?.input !== content?.input;
  }
}

function isLostKind({ reason }: Problem): boolean {
  return reason !== REASON.notAllowed;
}
