import type { Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { hub, member1, member2 } from "../harness/fleet.ts";
import { deployment, memberCluster, namespace, placement, service } from "../harness/objects.ts";
import { place, restoreFleet } from "../harness/steps.ts";
import { eventually } from "../harness/waiting.ts";
import { goTo, hasFocus, picture, shows, test } from "./visit.ts";

/** Searches until the inventory has caught up. */
async function finds(page: Page, text: RegExp): Promise<void> {
  await eventually(async () => {
    await page.getByLabel("Kind").press("Enter");
    await page.locator("[aria-busy=false]").waitFor();
    expect(await page.getByRole("main").innerText()).toMatch(text);
  }, 90_000);
}

test("search finds an image on every member, and marks a member that is away as stale", async ({
  page,
  visit,
  ns,
}) => {
  const spec = { resources: [{ kind: "Deployment" }], clusters: { names: ["member-?"] } };
  await place(placement(ns, spec), deployment(ns, "web", `${ns}/shop:7`));
  await visit();
  await goTo(page, "Search");
  await page.getByLabel("Image contains").fill(`${ns}/shop`);
  await finds(page, /member-1\s+e2e-\w+\s+web-.*\s+member-2\s+e2e-\w+\s+web-/s);

  onTestFinished(restoreFleet);
  await member2.agent.stop();
  await hub.seesCondition(memberCluster("member-2"), "Ready", { status: "False" });
  await finds(page, /member-1\s+e2e-.*member-2\s+Stale\s+e2e-/s);
  await picture(page, "search");

  await page.getByLabel("Image contains").fill("no-such-image");
  await finds(page, /No objects match/);
  await page.getByLabel("Kind").fill("<b>gadgets</b>");
  await finds(page, /The search failed.*<b>gadgets<\/b>/s);
  await goTo(page, "Overview");
  await shows(page.getByRole("region", { name: "Problems" }), "Disconnected Member member-2");
});

test("search pages forwards and back", async ({ page, visit, ns }) => {
  const names = Array.from({ length: 60 }, (_, index) => `s${100 + index}`);
  await member1.apply(namespace(ns), ...names.map((name) => service(ns, name, { clusterIP: "None" })));
  await visit(["-n", ns]);
  await goTo(page, "Search");
  await page.getByLabel("Kind").fill("svc");
  const listed = () => page.getByRole("rowheader").allInnerTexts();
  await page.getByLabel("Name contains").fill("s159");
  await finds(page, /Page 1, 1 object/);
  await page.getByLabel("Name contains").fill("");
  await eventually(async () => {
    await finds(page, /Page 1, 50 objects/);
    expect(await listed()).toEqual(names.slice(0, 50));
  });
  await page.getByLabel("Next results").press("Enter");
  await expect.poll(listed).toEqual(names.slice(50));
  await hasFocus(page, "Next results");
  await page.getByLabel("Previous results").press("Enter");
  await expect.poll(listed).toEqual(names.slice(0, 50));
});
