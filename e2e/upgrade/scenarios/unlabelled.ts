import { hub } from "../../harness/fleet.ts";
import { configMap, deployment, namespace } from "../../harness/objects.ts";
import { ready } from "../../harness/steps.ts";
import { arrive, BOTH_MEMBERS, kubectlApply, releasedObject, type Scenario } from "../scenario.ts";

export function unlabelledNamespace(): Scenario {
  const ns = "unlabelled";
  const app = releasedObject("Placement", `${ns}/app`, {
    resources: [{ kind: "*" }],
    clusters: BOTH_MEMBERS,
  });
  const write = async (value: string) => {
    const objects = [deployment(ns), configMap(ns, "settings", { value })];
    await kubectlApply([...objects, app]);
    await arrive(...objects);
  };
  return {
    name: "workloads in a namespace without the templates label",
    namespace: ns,
    async make() {
      await hub.patch(namespace(ns), { metadata: { labels: { "fleetward.dev/templates": null } } });
      await write("released");
    },
    holds: () => ready(app),
    edit: write,
  };
}
