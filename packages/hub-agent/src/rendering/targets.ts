import type { Policy } from "@fleetward/shared/api/policy";
import { placementKeyOf, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { sameJson } from "@fleetward/shared/data/json";
import type { HubContext } from "../context.ts";
import { Target } from "../delivery/target.ts";
import type { Selections } from "../selection/selections.ts";

/** What each binding's member should run. */
export class Targets {
  readonly #targets = new Map<string, Target>();
  readonly #listeners: ((placement: string) => void)[] = [];

  constructor(hub: HubContext, selections: Selections, salt: string) {
    selections.onChange((key) => {
      const [placement, selection, before] = [
        hub.placement(key),
        selections.current(key),
        this.#targets.get(key),
      ];
      if (!placement || placement.metadata.deletionTimestamp) this.#targets.delete(key);
      else if (selection) {
        const policy: Policy = { onRemove: placement.spec.onRemove };
        if (before?.manifests === selection.manifests && sameJson(before.policy, policy)) return;
        this.#targets.set(key, new Target(selection.manifests, policy, salt));
      }
      for (const listener of this.#listeners) listener(key);
    });
  }

  /** Undefined until the placement's objects are known. */
  for(binding: ResourceBinding): Target | undefined {
    return this.#targets.get(placementKeyOf(binding));
  }

  /** Told when a placement's bindings may have other targets. A change within a target is not reported here. */
  onChange(listener: (placement: string) => void): void {
    this.#listeners.push(listener);
  }
}
