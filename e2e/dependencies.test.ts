import { describe, expect } from "vitest";
import { hub, member1 } from "./harness/fleet.ts";
import {
  configMap,
  deployment,
  deploymentUsing,
  placement,
  secret,
  serviceAccount,
} from "./harness/objects.ts";
import { approve, statusSays } from "./harness/reports.ts";
import { barrier, place, ready, SETTLING_MS } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { throughout } from "./harness/waiting.ts";

const resources = [{ kind: "Deployment" }];

describe.concurrent("what a workload refers to", () => {
  test("travels with it, also when it is written or changed later, and nothing else does", async ({ ns }) => {
    const web = deployment(ns, "web", "shop:1", {
      serviceAccountName: "web",
      imagePullSecrets: [{ name: "registry" }],
      volumes: [{ name: "late", configMap: { name: "late" } }],
    });
    const needed = [serviceAccount(ns, "web"), secret(ns, "registry")];
    await place(placement(ns, { resources }), ...needed, secret(ns, "unrelated"), web);
    await member1.uids(...needed);

    for (const value of ["1", "2"]) {
      await hub.apply(configMap(ns, "late", { value }));
      await member1.sees(configMap(ns, "late"), { data: { value } });
    }
    expect(await member1.find(secret(ns, "unrelated"))).toBeUndefined();
  });

  test("stays on the hub with dependencies: false", async ({ ns }) => {
    const app = placement(ns, { resources, dependencies: false });
    await place(app, configMap(ns), deploymentUsing(ns, "web", "settings"));
    await barrier(ns);
    expect(await member1.find(configMap(ns))).toBeUndefined();
  });

  test("goes with its last user, and needs no approval", async ({ ns }) => {
    const own = ["a", "b", "c", "d"];
    const owned = own.map((name) => configMap(ns, name));
    const shared = configMap(ns, "shared");
    const [web, api] = [deploymentUsing(ns, "web", "shared", ...own), deploymentUsing(ns, "api", "shared")];
    const app = await place(placement(ns, { resources }), ...owned, shared, web, api);
    const uids = await member1.uids(shared);

    await hub.delete(web);
    await member1.loses(web, ...owned);
    await ready(app);
    expect(await member1.uids(shared)).toEqual(uids);
    await hub.delete(api);
    await member1.loses(api, shared);
  });

  test("is held along with a held workload, and approved with it", async ({ ns }) => {
    const web = deploymentUsing(ns, "web", "settings");
    const app = await place(placement(ns, { resources }), configMap(ns), web);
    await hub.apply(placement(ns, { resources: [{ kind: "Deployment", name: "typo" }] }));
    await statusSays(app, ["member-1", "RemovalHeld", `Deployment ${ns}/web`]);
    await throughout(SETTLING_MS, () => member1.uids(web, configMap(ns)));

    expect(await approve(app)).toContain(`ConfigMap ${ns}/settings`);
    await member1.loses(web, configMap(ns));
  });
});
