import type { KubeObject } from "@fleetward/shared/kube/resource";
import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";
import { hub } from "../harness/fleet.ts";
import { bindingOf, configMap, envelopeOf, placement, withMetadata } from "../harness/objects.ts";
import { place } from "../harness/steps.ts";
import { goTo, picture, shows, test } from "./visit.ts";

const MEMBERS = ["member-1", "member-2"];

function selecting(app: string, members = "member-?") {
  return {
    resources: [{ kind: "ConfigMap", labelSelector: { matchLabels: { app } } }],
    clusters: { names: [members] },
  };
}

function items(ns: string, length: number): KubeObject[] {
  return Array.from({ length }, (_, index) => configMap(ns, `item-${index}`));
}

function ofShop(object: KubeObject): KubeObject {
  return withMetadata(object, { labels: { ...object.metadata.labels, app: "shop" } });
}

/** The page has the command's lines, all in sight, and names no held object anywhere else. */
async function agrees(where: Locator, printed: string): Promise<void> {
  const list = where.getByRole("group", { name: "What approving does" });
  const lines = (text: string) => text.split("\n").filter(Boolean);
  await expect.poll(async () => lines(await list.innerText())).toEqual(lines(printed));
  const named = (text: string) => text.match(/item-\d+/g);
  expect(named(await where.innerText())).toEqual(named(printed));
  expect(await list.locator("pre").evaluate((pre) => pre.scrollHeight - pre.clientHeight)).toBe(0);
}

async function agreesEverywhere(page: Page, ns: string, printed: string): Promise<void> {
  await agrees(page.getByRole("main"), printed);
  await goTo(page, "Placements");
  for (const name of [/^e2e-\w+ app/, `${ns}/app on member-2`, /^member-2/]) {
    await page.getByRole("button", { name }).click();
    await agrees(page.getByRole("dialog"), printed);
    await page.getByRole("button", { name: "Close" }).click();
  }
}

test("a mistyped selector shows exactly what approve lists, and why", async ({ page, visit, ns }) => {
  const app = await place(placement(ns, selecting("shop")), ...items(ns, 14).map(ofShop));
  await visit(["-n", ns]);
  await hub.apply(placement(ns, selecting("shpo")));
  for (const member of MEMBERS)
    await hub.sees(bindingOf(app, member), { status: { heldRemoval: { count: 14 } } });
  const printed = await hub.cli("approve", "app", "-n", ns, "--dry-run");
  expect(printed).toContain("On member-1, member-2: 14 objects");
  await shows(page.getByRole("main"), "Why: it stopped matching spec.resources");
  await picture(page, "held");
  await agreesEverywhere(page, ns, printed);
  await page.goBack();
  await picture(page, "held-member");
});

test("so do whole members that would lose more objects than a status lists", async ({ page, visit, ns }) => {
  const app = await place(placement(ns, selecting("shop")), ofShop(envelopeOf(ns, "all", ...items(ns, 103))));
  await visit(["-n", ns]);
  await hub.apply(placement(ns, selecting("shop", "mebmer-?")));
  for (const member of MEMBERS)
    await hub.sees(bindingOf(app, member), { status: { heldRemoval: { wholeMember: true } } });
  const printed = await hub.cli("approve", "app", "-n", ns, "--dry-run");
  expect(printed).toMatch(/On member-1, member-2: the whole placement, 103 objects.*and 3 more/s);
  await agreesEverywhere(page, ns, printed);
});
