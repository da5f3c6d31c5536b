import { hub, members } from "../../harness/fleet.ts";
import { configMap, namespace, secret } from "../../harness/objects.ts";
import { ready } from "../../harness/steps.ts";
import { arrive, BOTH_MEMBERS, kubectlApply, releasedObject, type Scenario } from "../scenario.ts";

export function madeNamespace(): Scenario {
  const ns = "made-by-member";
  const labels = { "pod-security.kubernetes.io/enforce": "baseline" };
  const placementOf = (kind: string) =>
    releasedObject("Placement", `${ns}/${kind.toLowerCase()}`, {
      resources: [{ kind }],
      clusters: BOTH_MEMBERS,
    });
  const app = placementOf("ConfigMap");
  return {
    name: "a namespace that a member made, without the hub's Pod Security labels",
    namespace: ns,
    async make() {
      await hub.patch(namespace(ns), { metadata: { labels } });
      await kubectlApply([configMap(ns), app]);
    },
    holds: () => ready(app),
    async edit(value) {
      // A released member does not know this value, and must keep its link all the same.
      await hub.patch(app, { spec: { apply: { existing: "Share" } } });
      await kubectlApply([configMap(ns, "settings", { value })]);
      await arrive(configMap(ns, "settings", { value }));
    },
    async finish() {
      for (const site of members) await site.sees(namespace(ns), { metadata: { labels } });
      const later = secret(ns, "later", { key: "1" });
      await kubectlApply([later, placementOf("Secret")]);
      await arrive(later);
    },
  };
}
