import { API_VERSION, GROUP } from "@fleetward/shared/api/names";
import { expect, onTestFinished } from "vitest";
import { hub } from "../harness/fleet.ts";
import { configMap, object, placement } from "../harness/objects.ts";
import { fleetRule, impose } from "../harness/overriding.ts";
import { place, restoreFleet } from "../harness/steps.ts";
import { goTo, picture, shows, test } from "./visit.ts";

const RBAC = "rbac.authorization.k8s.io";

test("a tenant is told to name a namespace, and then sees it", async ({ page, visit, ns }) => {
  const rules = [{ apiGroups: [GROUP], resources: ["*"], verbs: ["list", "watch"] }];
  await hub.apply(
    object(`${RBAC}/v1`, "Role", `${ns}/tenant`, { rules }),
    object(`${RBAC}/v1`, "RoleBinding", `${ns}/tenant`, {
      roleRef: { apiGroup: RBAC, kind: "Role", name: "tenant" },
      subjects: [{ kind: "ServiceAccount", namespace: ns, name: "tenant" }],
    }),
  );
  const kubeconfig = await hub.accountKubeconfig(ns, "tenant");
  await place(placement(ns), configMap(ns));

  await visit([], kubeconfig);
  await shows(page.getByRole("alert"), "run fleetward dashboard -n NAMESPACE");
  await shows(page.getByRole("main"), "You may not see the placements");
  await picture(page, "forbidden");

  await visit(["-n", ns], kubeconfig);
  await shows(page.getByRole("alert"), "You may not list and watch MemberClusters They are left out");
  await goTo(page, "Placements");
  await page.getByLabel(`${ns}/app on member-1: Ready`).waitFor();
  await goTo(page, "Members");
  await shows(page.getByRole("main"), "You may not see the members");
  await goTo(page, "Search");
  await page.getByLabel("Kind").press("Enter");
  await shows(page.getByRole("alert"), "The search failed");
  await picture(page, "search-refused");
});

test("an override that matches nothing is reported", async ({ page, visit, ns }) => {
  const entries = [{ clusters: { names: ["no-such-member"] }, replicas: 2 }];
  await place(placement(ns), configMap(ns));
  const typo = object(API_VERSION, "Override", `${ns}/typo`, { spec: { placement: "app", entries } });
  await hub.apply(typo);
  onTestFinished(async () => {
    await hub.delete(typo);
  });
  await visit(["-n", ns]);
  await shows(page.getByRole("region", { name: "Problems" }), `MatchesNothing Override ${ns}/typo`);
});

test("a rule for many placements is named in the panel of one that it selects", async ({
  page,
  visit,
  ns,
}) => {
  await impose(fleetRule(ns, { names: [`${ns}/*`] }, [{ target: { kind: "Job" }, replicas: 2 }]));
  await place(placement(ns), configMap(ns));
  await visit([]);
  await shows(page.getByRole("region", { name: "Problems" }), `MatchesNothing ClusterOverride ${ns}`);
  await goTo(page, "Placements");
  await page.getByRole("button", { name: `${ns}/app on member-1` }).click();
  await shows(page.getByRole("dialog"), `Changed by ClusterOverride ${ns}.`);
});

test("the page says when the hub agent, the hub or the command is down, and keeps what it knew", async ({
  page,
  visit,
  ns,
}) => {
  await place(placement(ns), configMap(ns));
  const dashboard = await visit(["-n", ns]);
  const [header, main] = [page.getByRole("banner"), page.getByRole("main")];
  await shows(header, "Live");
  onTestFinished(restoreFleet);

  await hub.agent.stop();
  await shows(main, "The hub agent is not running");
  await hub.cluster.stopApiServer();
  try {
    await shows(main, "Cannot read the hub");
    await shows(header, "Out of date");
    expect(await main.innerText()).toMatch(/Placements ready\s+\d of 1/);
    await picture(page, "hub-down");
  } finally {
    await hub.cluster.startApiServer();
  }
  await restoreFleet();
  await shows(header, "Live");
  await expect.poll(() => page.getByRole("alert").count()).toBe(0);

  await dashboard.stop();
  await shows(main, "Disconnected from the dashboard command");
  await shows(header, "Out of date");
  expect(await main.innerText()).toMatch(/Placements ready\s+\d of 1/);
});
