import { policyOf } from "@fleetward/shared/api/policy";
import { placementKeyOf, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { sameJson } from "@fleetward/shared/data/json";
import type { HubContext } from "../context.ts";
import type { Target } from "../delivery/target.ts";
import type { Selections } from "../selection/selections.ts";
import type { OverrideIndex } from "./override-index.ts";
import { recipeFor } from "./rendering.ts";
import { SharedTargets } from "./shared-targets.ts";

export interface TargetParts {
  selections: Selections;
  overrides: OverrideIndex;
  salt: string;
  /** The id of the hub's own cluster. */
  ownCluster: string;
}

/** What each binding's member should run. */
export class Targets {
  readonly #hub: HubContext;
  readonly #parts: TargetParts;
  readonly #shared = new Map<string, SharedTargets>();
  readonly #listeners: ((placement: string) => void)[] = [];

  constructor(hub: HubContext, parts: TargetParts) {
    this.#hub = hub;
    this.#parts = parts;
    parts.selections.onChange((key) => this.#follow(key));
    parts.overrides.onChange((key) => this.#notify(key));
    hub.onBinding((placement, member, { after }) => {
      if (!after) this.#shared.get(placement)?.release(member);
    });
  }

  /** Undefined until the placement's objects and the member are known. */
  for(binding: ResourceBinding): Target | undefined {
    const { overrides, ownCluster } = this.#parts;
    const [key, member] = [placementKeyOf(binding), this.#hub.members.get(binding.spec.member)];
    return (
      member &&
      this.#shared.get(key)?.assign(binding.spec.member, recipeFor(overrides.of(key), member, ownCluster))
    );
  }

  /** Told when a placement's bindings may have other targets. A change within a target is not reported here. */
  onChange(listener: (placement: string) => void): void {
    this.#listeners.push(listener);
  }

  #follow(key: string): void {
    const [placement, selection, before] = [
      this.#hub.placement(key),
      this.#parts.selections.current(key),
      this.#shared.get(key),
    ];
    if (!placement || placement.metadata.deletionTimestamp) this.#shared.delete(key);
    else {
      const policy = policyOf(placement.spec);
      if (!selection || (before?.source === selection.manifests && sameJson(before.policy, policy))) return;
      this.#shared.set(key, new SharedTargets(selection.manifests, policy, this.#parts.salt));
    }
    before?.close();
    this.#notify(key);
  }

  #notify(key: string): void {
    for (const listener of this.#listeners) listener(key);
  }
}
