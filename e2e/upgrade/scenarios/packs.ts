import { randomBytes } from "node:crypto";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { expect } from "vitest";
import { hub } from "../../harness/fleet.ts";
import {
  clusterRoleBinding,
  configMap,
  deployment,
  namespace,
  object,
  secret,
  serviceAccount,
  widgetCrd,
} from "../../harness/objects.ts";
import { ready } from "../../harness/steps.ts";
import { arrive, BOTH_MEMBERS, kubectlApply, releasedObject, type Scenario } from "../scenario.ts";
import { type Command, newCommand, releasedCommand } from "../versions.ts";

/** Random, so that two of them cannot be compressed into one part. */
function filler(ns: string, name: string): KubeObject {
  return configMap(ns, name, { value: randomBytes(100 << 10).toString("base64") });
}

/** A pack like a chart's, of several parts, under a ClusterPlacement. */
function pack(ns: string) {
  const app = releasedObject("ClusterPlacement", ns, {
    resources: [{ kind: "ConfigMap", namespace: ns, name: "chart" }],
    clusters: BOTH_MEMBERS,
  });
  const fixed = [
    namespace(ns),
    widgetCrd(`${ns}.example.com`),
    object(`${ns}.example.com/v1`, "Widget", `${ns}/first`, { spec: { size: 1 } }),
    serviceAccount(ns, "operator"),
    clusterRoleBinding("view", ns, "operator"),
    deployment(ns, "operator"),
    filler(ns, "filler-1"),
    filler(ns, "filler-2"),
  ];
  const contents = (value: string) => [
    ...fixed,
    configMap(ns, "settings", { value }),
    secret(ns, "password", { value }),
  ];
  const apply = async (command: Command, value: string) => {
    const input = contents(value).map((item) => JSON.stringify(item));
    await kubectlApply(await command(["pack", "chart", "-n", ns], input.join("\n")));
  };
  return {
    namespace: ns,
    async make() {
      await apply(releasedCommand, "released");
      expect(await hub.find(configMap(ns, "chart.part-2"))).toBeDefined();
      await kubectlApply([app]);
      await arrive(...contents("released"));
    },
    async holds() {
      await ready(app);
      await hub.sees(app, { status: { objects: contents("").length } });
    },
    async edit(this: void, value: string) {
      await apply(newCommand, value);
      await arrive(...contents(value));
    },
  };
}

export function untouchedPack(): Scenario {
  const { edit, ...rest } = pack("untouched-pack");
  return {
    ...rest,
    name: "a pack that is applied again only at the end",
    async finish() {
      for (const value of ["released", "new"]) {
        await edit(value);
        await rest.holds();
      }
    },
  };
}

export function editedPack(): Scenario {
  return { ...pack("edited-pack"), name: "a pack that the new command applies after each step" };
}
