import { expect } from "vitest";
import { fleetKubectl } from "./harness/fleet-kubeconfig.ts";
import { hub, member1, type Site } from "./harness/fleet.ts";
import { deployment, memberCluster, placement } from "./harness/objects.ts";
import { howTo, sectionsOf } from "./harness/recipes.ts";
import { place, ready } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { eventually } from "./harness/waiting.ts";

const SECTION = sectionsOf(howTo("runbook")).get("FleetwardPlacementFailing")!;
const COMMANDS = [...SECTION.matchAll(/(?:^|`)((?:fleetward|kubectl) [^`\n]+)/gm)].map(([, line]) => line!);
const WINDOWS = { timeZone: "UTC", windows: [{ start: "00:00", end: "24:00" }] };

test("each step for a failing placement works as it is printed", async ({ ns, onTestFinished }) => {
  const untried = new Set(COMMANDS);
  const names: Record<string, string> = { NAME: "app", NAMESPACE: ns, MEMBER: "member-1", TEXT: "INC-7" };
  function argsOf(start: string): string[] {
    const line = COMMANDS.find((command) => command.startsWith(start))!;
    untried.delete(line);
    const [command = ""] = line.split(" > ");
    return command.split(" ").map((word) => names[word] ?? word);
  }
  const step = (start: string, site: Site = hub) => site.cli(...argsOf(`fleetward ${start}`).slice(1));

  const app = await place(
    placement(ns, { resources: [{ kind: "Deployment" }], rollout: {} }),
    deployment(ns),
  );
  await hub.apply(deployment(ns, "web", "broken:1"));
  await hub.seesCondition(app, "Ready", { reason: "Unhealthy" });

  expect(await step("status")).toMatch(/member-1.*Unhealthy/);
  await eventually(async () => expect(await step("logs")).toContain("[member-1/web-"));
  const { kubectl } = await fleetKubectl(argsOf("fleetward kubeconfig").slice(2));
  const look = (verb: string) => kubectl(...argsOf(`kubectl --kubeconfig member.yaml ${verb}`).slice(3));
  expect(await look("describe")).toMatchObject({ status: 0, stdout: expect.stringContaining("broken:1") });
  expect(await look("events")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("Deployment/web"),
  });
  expect(await step("member drain")).toContain(`${ns}/app`);
  await step("member uncordon");

  await step("suspend");
  await hub.seesCondition(app, "Suspended", { status: "True", message: expect.stringContaining("INC-7") });
  await step("rollout undo");
  await step("resume");
  await member1.sees(deployment(ns), { spec: { template: { spec: { containers: [{ image: "shop:1" }] } } } });
  await ready(app);

  onTestFinished(async () => {
    await hub.patch(memberCluster("member-1"), { spec: { maintenance: null, forced: null } });
  });
  await hub.patch(memberCluster("member-1"), { spec: { maintenance: WINDOWS } });
  await step("member force");
  await hub.sees(memberCluster("member-1"), { spec: { forced: [{ placement: `${ns}/app` }] } });

  await step("member unlock", member1);
  await member1.patch(deployment(ns), { spec: { minReadySeconds: 1 } });
  await member1.cli("member", "lock", "app", "-n", ns);
  expect([...untried]).toEqual([]);
});
