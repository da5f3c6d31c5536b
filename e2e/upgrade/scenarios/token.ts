import { joinMember } from "@fleetward/sandbox/fleet";
import { expect } from "vitest";
import { hub, sandbox, spare } from "../../harness/fleet.ts";
import { configMap, memberCluster } from "../../harness/objects.ts";
import { ready } from "../../harness/steps.ts";
import { kubectlApply, releasedObject, type Scenario } from "../scenario.ts";
import { newCommand, releasedCommand } from "../versions.ts";

export function unusedToken(): Scenario {
  const ns = "newcomer";
  const app = releasedObject("Placement", `${ns}/app`, {
    resources: [{ kind: "ConfigMap" }],
    clusters: { labelSelector: { matchLabels: { joined: "late" } } },
  });
  let token: string;
  return {
    name: "an unused token",
    namespace: ns,
    async make() {
      token = (await releasedCommand(["token", "create", "--label=joined=late"])).trim();
      await kubectlApply([configMap(ns), app]);
    },
    async holds() {
      await hub.seesCondition(app, "Ready", { status: "False", reason: "NoMembers" });
    },
    async finish() {
      expect(await newCommand(["token", "list"])).toContain("joined=late");
      await joinMember(sandbox, spare.name, { values: { token } });
      await hub.sees(memberCluster(spare.name), { metadata: { labels: { joined: "late" } } });
      await spare.sees(configMap(ns));
      await ready(app);
    },
  };
}
