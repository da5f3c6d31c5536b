import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import type { Override } from "@fleetward/shared/api/override";
import type { Placement } from "@fleetward/shared/api/placement";
import type { Catalog } from "@fleetward/shared/kube/discovery";
import { nameKey, type KubeObject, type Resource } from "@fleetward/shared/kube/resource";
import { atOnce, type Slicer } from "@fleetward/shared/runtime/slices";
import { recipientsOf } from "./recipients.ts";
import type { ChartService } from "../charts/service.ts";
import type { HubRules } from "../objects/envelope-rules.ts";
import { entriesByMember } from "./overridden-needs.ts";
import { Selection } from "./selection.ts";
import { toSource, type Source } from "./source.ts";
import { resourceId, type KindView } from "./sources.ts";

export interface HubFacts extends HubRules {
  catalog: Catalog;
  /** When the hub was read. */
  now: number;
  /** One that interrupts nothing, as a command's is. */
  slicer: Slicer;
  /** The caller answers its questions at each yield. */
  charts?: ChartService | undefined;
}

/** One kind, listed once. It holds the content of the objects that the reader wants. */
class ListedKind implements KindView {
  readonly resource: Resource;
  readonly synced = true;
  readonly failure = undefined;
  readonly keepsFailing = false;
  readonly #objects = new Map<string, KubeObject>();
  readonly #sources = new Map<string, Source>();

  constructor(resource: Resource) {
    this.resource = resource;
  }

  add(object: KubeObject, isWanted: boolean): void {
    const [key, source] = [nameKey(object.metadata), toSource(object, () => isWanted)];
    this.#objects.set(key, object);
    this.#sources.set(key, source);
  }

  load({ metadata }: Source): void {
    const object = this.#objects.get(nameKey(metadata));
    if (object) this.add(object, true);
  }

  get(key: string): Source | undefined {
    return this.#sources.get(key);
  }

  sources(): Source[] {
    return [...this.#sources.values()];
  }

  dropUnwanted(): void {}
}

/**
 * Selects a placement's objects once. Which kinds it needs shows only as it goes, so it yields them, and is given
 * back the objects of each in the placement's namespace.
 */
export function* selectOnce(
  hub: HubFacts,
  placement: Placement,
  overrides: readonly Override[],
  members: readonly MemberCluster[],
): Generator<Resource[], Selection, KubeObject[][]> {
  const kinds = new Map<string, ListedKind>();
  const unlisted: ListedKind[] = [];
  const failures: unknown[] = [];
  const ignore = (): void => undefined;
  function subscribe(resource: Resource): ListedKind {
    const known = kinds.get(resourceId(resource));
    const kind = known ?? new ListedKind(resource);
    kinds.set(resourceId(resource), kind);
    if (!known) unlisted.push(kind);
    return kind;
  }
  const selection = new Selection(placement, {
    ...hub,
    sources: { subscribe, unsubscribe: ignore },
    now: () => hub.now,
    catalog: () => hub.catalog,
    recipients: () => recipientsOf(placement, overrides, members),
    reevaluate: ignore,
    changed: ignore,
    failed: (_key, error) => failures.push(error),
  });
  selection.followEntries(entriesByMember(placement, overrides, members));
  while (failures.length === 0 && !selection.evaluated && selection.follow(placement)) {
    const lists = yield unlisted.map(({ resource }) => resource);
    for (const [index, kind] of unlisted.splice(0).entries())
      for (const object of lists[index] ?? []) kind.add(object, false);
    for (const kind of kinds.values())
      for (const source of atOnce(selection.reads.lacking(kind))) kind.load(source);
    selection.review(true);
  }
  if (failures.length > 0) throw failures[0];
  return selection;
}
