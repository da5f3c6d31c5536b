import { REASON } from "@fleetward/shared/api/names";
import type { Policy } from "@fleetward/shared/api/policy";
import { placementKeyOf, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { sameJson } from "@fleetward/shared/data/json";
import type { HubContext } from "../context.ts";
import { Target } from "../delivery/target.ts";
import { ManifestSet } from "../selection/manifest-set.ts";
import type { Selections } from "../selection/selections.ts";

export interface TargetSettings {
  salt: string;
  /** The id of the hub's own cluster. */
  ownCluster: string;
}

const SAME_CLUSTER = {
  reason: REASON.sameCluster,
  message:
    "this member is the hub's own cluster, where the objects are the sources; add it to spec.clusters.exclude",
};

/** What each binding's member should run. */
export class Targets {
  readonly #hub: HubContext;
  readonly #ownCluster: string;
  readonly #targets = new Map<string, { elsewhere: Target; here: Target }>();
  readonly #listeners: ((placement: string) => void)[] = [];

  constructor(hub: HubContext, selections: Selections, { salt, ownCluster }: TargetSettings) {
    this.#hub = hub;
    this.#ownCluster = ownCluster;
    selections.onChange((key) => {
      const [placement, selection, before] = [
        hub.placement(key),
        selections.current(key),
        this.#targets.get(key)?.elsewhere,
      ];
      if (!placement || placement.metadata.deletionTimestamp) this.#targets.delete(key);
      else if (selection) {
        const policy: Policy = { onRemove: placement.spec.onRemove };
        if (before?.manifests === selection.manifests && sameJson(before.policy, policy)) return;
        const here = new Target(new ManifestSet(), policy, salt, () => [SAME_CLUSTER]);
        this.#targets.set(key, { elsewhere: new Target(selection.manifests, policy, salt), here });
      }
      for (const listener of this.#listeners) listener(key);
    });
  }

  /** Undefined until the placement's objects are known. */
  for(binding: ResourceBinding): Target | undefined {
    const isHere = this.#hub.members.get(binding.spec.member)?.spec.clusterId === this.#ownCluster;
    return this.#targets.get(placementKeyOf(binding))?.[isHere ? "here" : "elsewhere"];
  }

  /** Told when a placement's bindings may have other targets. A change within a target is not reported here. */
  onChange(listener: (placement: string) => void): void {
    this.#listeners.push(listener);
  }
}
