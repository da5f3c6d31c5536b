import {
  bindingName,
  placementKeyOf,
  RESOURCE_BINDINGS,
  type ResourceBinding,
} from "@fleetward/shared/api/resource-binding";
import { Index } from "@fleetward/shared/data/index";
import { nameKey } from "@fleetward/shared/kube/resource";
import { WatchCache, type Change } from "@fleetward/shared/runtime/watch-cache";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { Notifier } from "@fleetward/shared/runtime/table";

const GATHER_MS_PER_BINDING = 1;

export interface BindingChange extends Change<ResourceBinding> {
  placement: string;
  member: string;
}

/** The key of a binding in queues and in other tables. */
export function bindingId(placement: string, member: string): string {
  return `${placement} ${member}`;
}

export function parseBindingId(id: string): { placement: string; member: string } {
  const [placement = "", member = ""] = id.split(" ");
  return { placement, member };
}

/** ResourceBindings by placement and member. Written by their watch. */
export class Bindings extends Notifier<BindingChange> {
  readonly cache: WatchCache<ResourceBinding>;
  /** By placement, then by member: the binding's key in the cache. */
  readonly #keys = new Map<string, Map<string, string>>();
  readonly #placementsOn = new Index<string>();

  /** `hubNamespace` holds the bindings of ClusterPlacements. */
  constructor({ kube, clock, log, signal }: Ports, hubNamespace: string) {
    super(log);
    this.cache = new WatchCache(kube, RESOURCE_BINDINGS, { clock, log, signal });
    this.cache.onChange((change) => this.#index(change, hubNamespace));
  }

  get(placement: string, member: string): ResourceBinding | undefined {
    const key = this.#keys.get(placement)?.get(member);
    return key === undefined ? undefined : this.cache.get(key);
  }

  of(placement: string): ResourceBinding[] {
    const keys = [...(this.#keys.get(placement)?.values() ?? [])];
    return keys.map((key) => this.cache.get(key)).filter((binding) => binding !== undefined);
  }

  /**
   * How long to gather changes before a pass over a whole placement. Such a pass takes time in step with its bindings, and
   * so does this wait, so that a stream of changes from a large fleet does not keep the agent busy with passes.
   */
  gatherMs(placement: string, leastMs: number): number {
    return leastMs + (this.#keys.get(placement)?.size ?? 0) * GATHER_MS_PER_BINDING;
  }

  /** The placements that bindings name, whether they still exist or not. */
  placements(): MapIterator<string> {
    return this.#keys.keys();
  }

  placementsOn(member: string): ReadonlySet<string> {
    return this.#placementsOn.get(member);
  }

  #index(change: Change<ResourceBinding>, hubNamespace: string): void {
    const binding = change.after ?? change.before;
    if (!binding) return;
    const [placement, { member }] = [placementKeyOf(binding), binding.spec];
    // Ignore a binding whose name is not the one that the hub would generate: anyone with RBAC can create one.
    if (nameKey(bindingName(placement, member, hubNamespace)) !== change.key) return;
    const keys = this.#keys.get(placement) ?? new Map<string, string>();
    if (change.after) keys.set(member, change.key);
    else keys.delete(member);
    if (keys.size > 0) this.#keys.set(placement, keys);
    else this.#keys.delete(placement);
    this.#placementsOn.set(member, placement, change.after !== undefined);
    this.notify({ ...change, placement, member });
  }
}
