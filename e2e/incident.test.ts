import { afterAll, beforeAll, expect } from "vitest";
import { firingAlerts } from "./harness/alerts.ts";
import { fleetKubectl } from "./harness/fleet-kubeconfig.ts";
import { hub, member1 } from "./harness/fleet.ts";
import { bindingOf, deployment, placement } from "./harness/objects.ts";
import { naming } from "./harness/reports.ts";
import { completes } from "./harness/rollouts.ts";
import { place, ready, restoreFleet } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { eventually } from "./harness/waiting.ts";

beforeAll(restoreFleet);
afterAll(restoreFleet);

// Every step reads and writes through the hub. The test touches a member only to make it fail, and to mend it.
test("an incident is run with only the hub's kubeconfig", async ({ ns }) => {
  const app = placement(ns, {
    resources: [{ kind: "Deployment" }],
    clusters: { names: ["member-?"], count: 1, preferred: { names: ["member-1"], returnAfter: "3s" } },
    failover: { after: "2s" },
    rollout: { stages: [{ name: "all" }] },
  });
  const alertsAre = (...names: string[]) =>
    eventually(async () => {
      const own = (await firingAlerts()).filter(
        (alert) => alert.placement_namespace === ns || alert.member === "member-1",
      );
      expect(own.map(({ alertname }) => alertname)).toEqual(names);
    });
  const [first, second] = await Promise.all(
    ["member-1", "member-2"].map((member) => fleetKubectl([`--member=${member}`, "-n", ns])),
  );
  const runs = ({ kubectl }: typeof first, images: string) =>
    eventually(async () => {
      const shown = await kubectl("get", "pods", "-o=jsonpath={.items[*].spec.containers[*].image}");
      expect(shown).toMatchObject({ status: 0, stdout: images });
    });
  await place(app, deployment(ns, "web", "shop:1"));
  await completes(app, 1);
  await alertsAre();

  // A bad release alerts, and its logs and events are read.
  await hub.apply(deployment(ns, "web", "shop:crash"));
  await alertsAre("FleetwardPlacementFailing");
  await eventually(async () =>
    expect((await hub.tryCli("status", ...naming(app))).stdout).toMatch(/member-1: .*container main crashed/),
  );
  expect(await hub.cli("logs", ...naming(app), "--no-follow")).toMatch(
    /^\[member-1\/web-[-\w]+\/main\] Simulated: exiting/m,
  );
  expect((await first.kubectl("events")).stdout).toContain("ScalingReplicaSet");

  // It is undone, and the source is put right.
  await hub.cli("rollout", "undo", ...naming(app));
  await runs(first, "shop:1");
  await hub.apply(deployment(ns, "web", "shop:1"));
  await ready(app);
  await alertsAre();

  // The member fails, and its work moves away.
  await member1.agent.stop("SIGKILL");
  await hub.seesCondition(bindingOf(app, "member-2"), "Healthy");
  await runs(second, "shop:1");
  await alertsAre("FleetwardMemberDown");

  // It is mended, and the work comes back.
  await member1.agent.start();
  await hub.loses(bindingOf(app, "member-2"));
  await ready(app);
  await runs(first, "shop:1");
  await runs(second, "");
  await alertsAre();
});
