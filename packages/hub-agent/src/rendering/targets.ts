import { policyOf } from "@fleetward/shared/api/policy";
import { placementKeyOf, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { sameJson } from "@fleetward/shared/data/json";
import type { HubContext } from "../context.ts";
import { Target } from "../delivery/target.ts";

import type { Selections } from "../selection/selections.ts";
import { envelopeContentsOf } from "./same-cluster.ts";

export interface TargetSettings {
  salt: string;
  /** The id of the hub's own cluster. */
  ownCluster: string;
}

/** What each binding's member should run. */
export class Targets {
  readonly #hub: HubContext;
  readonly #settings: TargetSettings;
  readonly #targets = new Map<string, { elsewhere: Target; here?: Target; stop?: () => void }>();
  readonly #listeners: ((placement: string) => void)[] = [];

  constructor(hub: HubContext, selections: Selections, settings: TargetSettings) {
    this.#hub = hub;
    this.#settings = settings;
    selections.onChange((key) => {
      const [placement, selection, before] = [
        hub.placement(key),
        selections.current(key),
        this.#targets.get(key),
      ];
      if (!placement || placement.metadata.deletionTimestamp) this.#targets.delete(key);
      else if (selection) {
        const policy = policyOf(placement.spec);
        if (before?.elsewhere.manifests === selection.manifests && sameJson(before.elsewhere.policy, policy))
          return;
        before?.stop?.();
        this.#targets.set(key, { elsewhere: new Target(selection.manifests, policy, settings.salt) });
      } else return;
      for (const listener of this.#listeners) listener(key);
    });
  }

  /** Undefined until the placement's objects are known. */
  for(binding: ResourceBinding): Target | undefined {
    const { salt, ownCluster } = this.#settings;
    const targets = this.#targets.get(placementKeyOf(binding));
    if (!targets || this.#hub.members.get(binding.spec.member)?.spec.clusterId !== ownCluster)
      return targets?.elsewhere;
    if (!targets.here) {
      const { manifests, problems, stop } = envelopeContentsOf(targets.elsewhere.manifests);
      Object.assign(targets, { here: new Target(manifests, targets.elsewhere.policy, salt, problems), stop });
    }
    return targets.here;
  }

  /** Told when a placement's bindings may have other targets. A change within a target is not reported here. */
  onChange(listener: (placement: string) => void): void {
    this.#listeners.push(listener);
  }
}
