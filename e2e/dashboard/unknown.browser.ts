import type { Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { hub, member2 } from "../harness/fleet.ts";
import { deployment, placement } from "../harness/objects.ts";
import { place, restoreFleet } from "../harness/steps.ts";
import { eventually } from "../harness/waiting.ts";
import { goTo, picture, shows, test } from "./visit.ts";

/** The states that the page draws as good, apart from its own connection. */
function goodNews(page: Page): Promise<string[]> {
  return page.locator(":is(main, dialog) .badge.ok").allInnerTexts();
}

async function findsBoth(page: Page, image: string): Promise<void> {
  await goTo(page, "Search");
  await page.getByLabel("Image contains").fill(image);
  await eventually(async () => {
    await page.getByLabel("Kind").press("Enter");
    await page.locator("[aria-busy=false]").waitFor();
    expect(await page.getByRole("main").innerText()).toMatch(/member-1\s+e2e-.*member-2\s+(Stale\s+)?e2e-/s);
  }, 90_000);
}

test("with a member agent stopped, and then the hub agent, every view shows what is unknown as unknown", async ({
  page,
  visit,
  ns,
}) => {
  const spec = { resources: [{ kind: "Deployment" }], clusters: { names: ["member-?"] } };
  await place(placement(ns, spec), deployment(ns, "web", `${ns}/shop:1`));
  onTestFinished(restoreFleet);
  await visit(["-n", ns]);
  const [main, dialog] = [page.getByRole("main"), page.getByRole("dialog")];
  const cell = (member: string, state: string) => page.getByLabel(`${ns}/app on ${member}: ${state}`);
  await shows(main, "Members ready 2 of 2 Placements ready 1 of 1");
  await findsBoth(page, `${ns}/shop`);

  await member2.agent.stop();
  await shows(main, "member-2 Stale");
  await goTo(page, "Overview");
  await shows(main, "Members ready 1 of 2 Placements ready 0 of 1");
  await goTo(page, "Placements");
  await cell("member-1", "Ready").waitFor();
  await cell("member-2", "Unknown").click();
  await expect
    .poll(() => dialog.innerText())
    .toMatch(/last heard \d+[sm] ago: 1 object applied, 1 healthy\s+1\s+–\s+–/);
  await picture(page, "member-unknown");
  await page.keyboard.press("Escape");
  await dialog.waitFor({ state: "hidden" });
  await goTo(page, "Members");
  await shows(main, "member-1 Ready 1 of 1");
  await shows(main, "member-2 Disconnected 0 of 1");
  await findsBoth(page, `${ns}/shop`);
  expect(await main.innerText()).not.toMatch(/member-1\s+Stale/);

  await hub.agent.stop();
  await shows(main, "The hub agent is not running");
  await shows(main, "member-1 Stale");
  await goTo(page, "Overview");
  await shows(main, "The state of the fleet is unknown Members ready 0 of 2 Placements ready 0 of 1");
  await picture(page, "hub-unknown");
  await goTo(page, "Members");
  await shows(main, "member-1 Unknown 0 of 1");
  expect(await goodNews(page)).toEqual([]);
  await goTo(page, "Placements");
  await cell("member-1", "Unknown").click();
  await expect.poll(() => dialog.innerText()).toMatch(/last heard \d+[sm] ago: 1 object applied, 1 healthy/);
  expect(await goodNews(page)).toEqual([]);

  await restoreFleet();
  await shows(dialog, "member-1 Ready");
});
