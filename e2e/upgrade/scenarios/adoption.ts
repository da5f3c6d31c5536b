import { expect } from "vitest";
import { hub, members } from "../../harness/fleet.ts";
import { appliedBindingOf, configMap, namespace } from "../../harness/objects.ts";
import { ready } from "../../harness/steps.ts";
import { eventually } from "../../harness/waiting.ts";
import { BOTH_MEMBERS, kubectlApply, releasedObject, type Scenario } from "../scenario.ts";

/** The release did not mark what it adopted, so it is told apart by being older than its delivery. */
const CLEARLY_OLDER_MS = 2000;

export function adoption(): Scenario {
  const ns = "adoption";
  const app = releasedObject("Placement", `${ns}/app`, {
    resources: [{ kind: "ConfigMap" }],
    clusters: BOTH_MEMBERS,
    apply: { existing: "Adopt" },
  });
  const [adopted, created] = [configMap(ns, "adopted"), configMap(ns, "created")];
  return {
    name: "an adopted object",
    namespace: ns,
    async make() {
      for (const site of members) await site.apply(namespace(ns), adopted);
      const made = Date.now();
      await eventually(() => expect(Date.now() - made).toBeGreaterThan(CLEARLY_OLDER_MS));
      await kubectlApply([adopted, created, app]);
    },
    holds: () => ready(app),
    async finish() {
      await hub.delete(app);
      await hub.loses(app);
      for (const site of members) {
        await site.loses(created);
        await site.get(adopted);
      }
    },
    removes: [adopted, created, appliedBindingOf(app)],
  };
}
