import { hub, members } from "../../harness/fleet.ts";
import { configMap, withMetadata } from "../../harness/objects.ts";
import { approve } from "../../harness/reports.ts";
import { ready } from "../../harness/steps.ts";
import { arrive, BOTH_MEMBERS, kubectlApply, releasedObject, type Scenario } from "../scenario.ts";

export function heldRemoval(): Scenario {
  const ns = "held-removal";
  const app = releasedObject("Placement", `${ns}/app`, {
    resources: [{ kind: "ConfigMap", labelSelector: { matchLabels: { app: "shop" } } }],
    clusters: BOTH_MEMBERS,
  });
  const labelled = (name: string, label: string) =>
    withMetadata(configMap(ns, name), { labels: { app: label } });
  const kept = labelled("kept", "shop");
  const others = (label: string) => ["a", "b", "c"].map((name) => labelled(name, label));
  return {
    name: "a held removal",
    namespace: ns,
    async make() {
      await kubectlApply([kept, ...others("shop"), app]);
      await ready(app);
      await hub.apply(...others("typo"));
    },
    async holds() {
      await hub.seesCondition(app, "Ready", { status: "False", reason: "RemovalHeld" });
      await arrive(kept, ...others("shop"));
    },
    async finish() {
      await approve(app);
      for (const site of members) await site.loses(...others("shop"));
      await ready(app);
    },
    removes: others("shop"),
  };
}
