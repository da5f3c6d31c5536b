import { members } from "../../harness/fleet.ts";
import { configMap, deployment, namespace } from "../../harness/objects.ts";
import { ready } from "../../harness/steps.ts";
import { arrive, BOTH_MEMBERS, kubectlApply, releasedObject, type Scenario } from "../scenario.ts";

export function adminsNamespace(): Scenario {
  const ns = "made-by-admin";
  const app = releasedObject("Placement", `${ns}/app`, {
    resources: [{ kind: "ConfigMap" }, { kind: "Deployment" }],
    clusters: BOTH_MEMBERS,
  });
  const write = async (value: string) => {
    // One object changes, and one is new to the namespace.
    const objects = [configMap(ns, "settings", { value }), configMap(ns, value)];
    await kubectlApply(objects);
    await arrive(...objects);
  };
  return {
    name: "a Placement in a namespace that the member's admin made",
    namespace: ns,
    async make() {
      for (const site of members) await site.apply(namespace(ns), configMap(ns, "the-admins-own"));
      await kubectlApply([deployment(ns), app]);
      await write("released");
    },
    holds: () => ready(app),
    edit: write,
  };
}
