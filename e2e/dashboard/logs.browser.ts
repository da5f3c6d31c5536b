import { expect } from "vitest";
import { hub, member1 } from "../harness/fleet.ts";
import { deployment, placement } from "../harness/objects.ts";
import { podOf, writeLog } from "../harness/pod-logs.ts";
import { place } from "../harness/steps.ts";
import { bind, userWith } from "../harness/users.ts";
import { picture, shows, test } from "./visit.ts";

const MARKUP = "<img src=x onerror=alert(1)> `not code`";

test("a problem leads to its events and logs, which stay text", async ({ page, visit, ns }) => {
  await place(placement(ns, { resources: [{ kind: "Deployment" }] }), deployment(ns));
  await visit(["-n", ns]);
  await hub.apply(deployment(ns, "web", "shop:crash"));
  const pod = await podOf(member1, ns, "web", "shop:crash");
  await writeLog(member1, pod, MARKUP);

  const problems = page.getByRole("region", { name: "Problems" });
  await problems.getByRole("button", { name: "Events and logs on member-1" }).press("Enter");
  const panel = page.getByRole("dialog");
  const logs = panel.getByRole("region", { name: "Logs" });
  await shows(logs.getByRole("listitem").first(), `${pod.metadata.name}/main CrashLoopBackOff 3 restarts`);
  await shows(logs, MARKUP);
  expect(await logs.locator("pre *").count()).toBe(0);
  await shows(panel.getByRole("region", { name: "Events" }), `Created pod: ${pod.metadata.name}`);
  await shows(panel, `fleetward logs placement/app -n ${ns} --member member-1`);
  await picture(page, "logs");

  await writeLog(member1, pod, "a later line");
  await panel.getByRole("button", { name: "Read again" }).press("Enter");
  await shows(logs, "a later line");
  await page.reload();
  await shows(logs, "a later line");
});

test("someone without the right is told which role to ask for", async ({ page, visit, ns }) => {
  await hub.apply(
    deployment(ns, "web", "shop:crash"),
    placement(ns, { resources: [{ kind: "Deployment" }] }),
  );
  const tenant = await userWith(ns, "fleetward-tenant");
  await bind(tenant, "", "fleetward-inventory-finder");
  await visit(["-n", ns], tenant.kubeconfig);
  await page.getByRole("button", { name: "Events and logs on member-1" }).press("Enter");
  await shows(page.getByRole("region", { name: "Logs" }), "fleetward-member-viewer");
});
