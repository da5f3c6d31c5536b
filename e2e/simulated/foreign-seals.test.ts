import { ANNOTATION } from "@fleetward/shared/api/names";
import { afterEach, expect } from "vitest";
import { hub, spare } from "../harness/fleet.ts";
import { appliedBindingOf, configMap } from "../harness/objects.ts";
import { joinSpare, resetSpare } from "../harness/spare.ts";
import { ready } from "../harness/steps.ts";
import { keep, sealOf } from "../harness/stored-copies.ts";
import { test } from "../harness/test.ts";
import { eventually } from "../harness/waiting.ts";

afterEach(resetSpare);

test("an agent takes back several placements that another has been at work on", async ({ ns }) => {
  await joinSpare();
  const apps = [
    await keep(ns, "one", [configMap(ns, "one")]),
    await keep(ns, "two", [configMap(ns, "two"), configMap(ns, "three")]),
  ];
  await hub.agent.stop();
  await hub.agent.start();
  for (const app of apps) await ready(app);
  // Now some of its orders are from this link, and some from the one before.
  await hub.apply(configMap(ns, "three", { value: "2" }));
  await spare.sees(configMap(ns, "three"), { data: { value: "2" } });
  await eventually(async () => expect(await sealOf(apps[1]!)).not.toBe("behind"));
  const behind = { metadata: { annotations: { [ANNOTATION.seal]: "behind" } } };
  await Promise.all(apps.map((app) => spare.exempt.patch(appliedBindingOf(app), behind)));
  await eventually(async () => expect(await Promise.all(apps.map(sealOf))).not.toContain("behind"));
});
