import { expect } from "vitest";
import { hub } from "../harness/fleet.ts";
import { deployment, placement } from "../harness/objects.ts";
import { place } from "../harness/steps.ts";
import { picture, shows, test } from "./visit.ts";

test("the overview gives the pod's reason for a broken image, and no problem for a slow start", async ({
  page,
  visit,
  ns,
}) => {
  const app = placement(ns, { resources: [{ kind: "Deployment" }], clusters: { names: ["member-?"] } });
  await place(app, deployment(ns));
  await visit(["-n", ns]);
  const problems = page.getByRole("region", { name: "Problems" });

  await hub.apply(deployment(ns, "web", "shop:broken"));
  await shows(
    problems,
    `Deployment ${ns}/web on member-1, member-2 container main cannot pull the image shop:broken (ImagePullBackOff)`,
  );
  await picture(page, "cause");
  await problems.getByRole("button").first().press("Enter");
  const details = page.getByRole("dialog");
  // The pods of the old revision still serve.
  await shows(details, "Replicas: 2 of 2 ready");
  await shows(details, "member-2 Unhealthy 1 1 0 1 of 1");

  await hub.apply(deployment(ns, "web", "shop:2", { schedulingGates: [{ name: "example.com/wait" }] }));
  await shows(
    details.getByRole("region", { name: "In progress" }),
    `Deployment ${ns}/web on member-1, member-2`,
  );
  await picture(page, "progressing");
  await page.keyboard.press("Escape");
  await shows(page.getByRole("main"), "No problems, 1 placement in progress");
  expect(await problems.count()).toBe(0);
});
