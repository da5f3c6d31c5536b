import type { Page } from "playwright-core";
import { expect } from "vitest";
import { member1 } from "../harness/fleet.ts";
import { configMap, deployment, namespace, placement } from "../harness/objects.ts";
import { place } from "../harness/steps.ts";
import { eventually } from "../harness/waiting.ts";
import { goTo, picture, shows, startDashboard, test } from "./visit.ts";

async function lists(page: Page, names: string[]): Promise<void> {
  await expect.poll(() => page.locator("main tbody th").allInnerTexts()).toEqual(names);
}

test("a search, its page and its open row survive reload and Back, and open for a colleague", async ({
  page,
  browser,
  visit,
  ns,
}) => {
  const image = `${ns}/shop:7`;
  const names = Array.from({ length: 53 }, (_, index) => `web-${100 + index}`);
  const idle = names
    .map((name) => deployment(ns, name, image))
    .map((one) => ({ ...one, spec: { ...(one.spec as object), replicas: 0 } }));
  await member1.apply(namespace(ns), deployment(ns, "other"), ...idle);
  const dashboard = await visit();
  await goTo(page, "Search");
  await page.getByLabel("Kind").fill("deploy");
  await page.getByLabel("Image contains").fill(image);
  await eventually(async () => {
    await page.getByLabel("Kind").press("Enter");
    await page.locator("[aria-busy=false]").waitFor();
    expect(await page.getByLabel("Next results").getAttribute("aria-disabled", { timeout: 100 })).toBe(
      "false",
    );
  }, 90_000);
  await page.getByLabel("Next results").click();
  await lists(page, names.slice(50));
  await picture(page, "search-page-2");
  await page.getByRole("button", { name: "web-151" }).click();

  async function isAtRow(tab: Page): Promise<void> {
    await shows(tab.getByRole("dialog"), `Deployment ${ns}/web-151 on member-1`);
    await shows(tab.getByRole("dialog"), `image: ${image}`);
    await lists(tab, names.slice(50));
    await shows(tab.locator(".pager"), "Page 2, 3 objects");
    expect(await tab.getByLabel("Image contains").inputValue()).toBe(image);
  }
  await isAtRow(page);
  await picture(page, "search-row");
  const address = page.url();
  const { pathname: secret, port } = new URL(dashboard.url);
  expect(address).not.toContain(secret.replaceAll("/", ""));

  await page.reload();
  await isAtRow(page);
  await page.goBack();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await lists(page, names.slice(50));
  await page.goBack();
  await lists(page, names.slice(0, 50));
  await page.goForward();
  await page.goForward();
  await isAtRow(page);

  // The address alone opens nothing. It does once the colleague has opened their own run, on the same port.
  await using colleague = await browser.newContext();
  const shared = await colleague.newPage();
  await shared.goto(address);
  await shows(shared.getByRole("alert"), "Open your own dashboard first");
  await picture(shared, "no-access");
  await dashboard.stop();
  await using theirs = await startDashboard([`--port=${port}`]);
  await (await colleague.newPage()).goto(theirs.url);
  await isAtRow(shared);
  const fresh = await colleague.newPage();
  await fresh.goto(address);
  await isAtRow(fresh);
  await fresh.keyboard.press("Escape");
  await fresh.getByLabel("Previous results").click();
  await lists(fresh, names.slice(0, 50));
});

test("filters and the open panel are in the address too, and its text stays text", async ({
  page,
  visit,
  ns,
}) => {
  await place(placement(ns), configMap(ns));
  const dashboard = await visit(["-n", ns]);
  await goTo(page, "Placements");
  await page.getByLabel("Filter members").pressSequentially("ber-1");
  await page.getByLabel(`${ns}/app on member-1`).click();
  await page.reload();
  await shows(page.getByRole("dialog"), `Placement ${ns}/app on member-1`);
  await page.goBack();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await lists(page, ["member-1"]);
  await goTo(page, "Members");
  await goTo(page, "Placements");
  expect(await page.getByLabel("Filter members").inputValue()).toBe("ber-1");
  for (let step = 0; step < 3; step++) await page.goBack();
  await lists(page, ["member-1", "member-2"]);

  const markup = `<img src=x onerror="document.title='ran'">&#%`;
  const query = new URLSearchParams({ filter: markup, member: markup, page: "-7" });
  await page.goto(new URL(`/#members?${query.toString()}`, dashboard.url).href);
  await shows(page.getByRole("dialog"), `Member ${markup} Close The hub has no such member now`);
  expect(await page.getByLabel("Filter members").inputValue()).toBe(markup);
  expect(await page.locator("img[onerror]").count()).toBe(0);
});
