import { expect } from "vitest";
import { fleetward, hub, member1 } from "../harness/fleet.ts";
import { configMap, deployment, placement, selecting, withMetadata } from "../harness/objects.ts";
import { awaitsApproval, completes, letThrough, staged, version } from "../harness/rollouts.ts";
import { place } from "../harness/steps.ts";
import { goTo, hasFocus, picture, shows, test } from "./visit.ts";

const BOTH = { clusters: { names: ["member-?"] } };

test("a placement appears, breaks down to the object, and recovers, without a reload", async ({
  page,
  visit,
  ns,
}) => {
  await visit(["-n", ns]);
  await shows(page.getByRole("main"), `No placements in namespace ${ns}`);
  await picture(page, "empty");

  await hub.apply(
    deployment(ns, "web", "broken:1"),
    placement(ns, { resources: [{ kind: "Deployment" }], ...BOTH }),
  );
  const problems = page.getByRole("region", { name: "Problems" });
  await shows(problems, `Unhealthy Placement ${ns}/app Deployment ${ns}/web on member-1, member-2`);
  await problems.getByRole("button").first().press("Enter");
  await shows(page.getByRole("dialog"), "member-2 Unhealthy 1 1 0");
  await picture(page, "details");
  await page.keyboard.press("Escape");

  await hub.apply(deployment(ns));
  await shows(page.getByRole("main"), "No problems Members ready 2 of 2 Placements ready 1 of 1");
  await hub.delete(placement(ns));
  await shows(page.getByRole("main"), "No placements in namespace");
});

test("the grid is one tab stop with arrow keys, and an update leaves the focus on its cell", async ({
  page,
  visit,
  ns,
}) => {
  const only = (name: string, spec = {}) =>
    placement(ns, { resources: selecting(configMap(ns, name)), ...spec }, name);
  await Promise.all([place(only("b", BOTH), configMap(ns, "b")), place(only("c"), configMap(ns, "c"))]);
  await visit(["-n", ns]);
  await goTo(page, "Placements");
  await page.getByLabel("Problems only").focus();
  for (const key of ["Tab", "ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
  await hasFocus(page, `${ns}/b on member-1: Ready`);
  for (const key of ["ArrowDown", "End", "ArrowRight"]) await page.keyboard.press(key);
  await hasFocus(page, `${ns}/c on member-2: not placed`);
  await page.keyboard.press("ArrowUp");
  expect(await page.getByRole("grid").locator("[tabindex='0']").count()).toBe(1);

  await hub.apply(configMap(ns, "a"), only("a"));
  await page.getByLabel(`${ns}/a on member-1: Ready`).waitFor();
  await hasFocus(page, `${ns}/c on member-1: Ready`);
  await page.keyboard.press("Enter");
  await shows(page.getByRole("dialog"), `Placement ${ns}/c on member-1`);
  await page.keyboard.press("Escape");
  await hasFocus(page, `${ns}/c on member-1: Ready`);

  await hub.delete(only("c"));
  await hasFocus(page, `${ns}/b on member-1: Ready`);
});

test("a held removal lists its objects, with a command that approves it", async ({ page, visit, ns }) => {
  const selector = (app: string) => ({
    resources: [{ kind: "ConfigMap", labelSelector: { matchLabels: { app } } }],
  });
  await place(placement(ns, selector("shop")), withMetadata(configMap(ns), { labels: { app: "shop" } }));
  await visit(["-n", ns]);
  await hub.apply(placement(ns, selector("shpo")));
  const held = page.getByRole("region", { name: "Waiting for approval" });
  await shows(held, `On member-1: 1 object delete ConfigMap ${ns}/settings`);

  await held.getByRole("button", { name: "Copy" }).press("Enter");
  await shows(held, "Copied");
  const [program, ...words] = String(await page.evaluate("navigator.clipboard.readText()")).split(" ");
  expect(program).toBe("fleetward");
  expect(await fleetward([...words, "--yes"])).toMatchObject({ status: 0 });
  await held.waitFor({ state: "detached" });
  await member1.loses(configMap(ns));
});

test("a rollout shows each stage, and what it waits for", async ({ page, visit, ns }) => {
  const app = staged(ns, { rest: { approval: true } });
  await hub.apply(version(ns, 1), app);
  await visit(["-n", ns]);
  await awaitsApproval(app, 1);
  const rollouts = page.getByRole("region", { name: "Rollouts" });
  await shows(rollouts, "canary Complete 1 of 1 updated, 1 healthy rest WaitingForApproval 0 of 1 updated");
  await shows(
    page.getByRole("region", { name: "Waiting for approval" }),
    `fleetward approve placement/app -n ${ns}`,
  );
  await letThrough(app, 1);
  await completes(app, 1);
  await rollouts.waitFor({ state: "detached" });
});
