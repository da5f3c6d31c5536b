import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { MEMBER_STATES, PLACEMENT_STATES } from "@fleetward/engine/status/standing";
import { attempt } from "@fleetward/sandbox/processes/run";
import { REASON } from "@fleetward/shared/api/names";
import { expect } from "vitest";
import { ALERT_RULES, evaluate, firingAlerts, scrapeHub } from "./harness/alerts.ts";
import { hub, member1 } from "./harness/fleet.ts";
import { configMap, declaration, deployment, memberCluster, placement } from "./harness/objects.ts";
import { naming } from "./harness/reports.ts";
import { ScriptedMember } from "./harness/scripted-member.ts";
import { newToken } from "./harness/spare.ts";
import { place, ready } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { lock, unlock } from "./harness/unlocking.ts";
import { eventually } from "./harness/waiting.ts";

const RULES = readFileSync(ALERT_RULES, "utf8");
const DASHBOARD = JSON.parse(readFileSync(join(dirname(ALERT_RULES), "dashboard.json"), "utf8"));
const QUERIES: string[] = DASHBOARD.panels
  .flatMap(({ targets }: { targets: object[] }) => targets)
  .map(({ expr }: { expr: string }) =>
    expr.replaceAll("$__rate_interval", "5m").replaceAll("$placement_namespace", ".*"),
  );

test("the rules and the dashboard use only metrics, states and reasons that the hub exports", async () => {
  const exported = [...(await scrapeHub()).matchAll(/^# TYPE (\w+) (\w+)$/gm)].map(([, name, type]) =>
    type === "histogram" ? `${name}_bucket` : name,
  );
  const text = [RULES, ...QUERIES, JSON.stringify(DASHBOARD.templating)].join("\n");
  expect(exported).toEqual(expect.arrayContaining([...text.match(/\bfleetward_\w+/g)!]));
  const values = (label: string) =>
    [...text.matchAll(new RegExp(`\\b${label}[=!~]+"(.*?)"`, "g"))].flatMap(([, value]) => value!.split("|"));
  expect([...PLACEMENT_STATES, ...MEMBER_STATES]).toEqual(expect.arrayContaining(values("state")));
  expect(Object.values(REASON)).toEqual(expect.arrayContaining(values("reason")));
});

test("a bad release alerts until it is undone, fills the dashboard, and leaves scrapes that promtool accepts", async ({
  ns,
  onTestFinished,
}) => {
  onTestFinished(async () => {
    await hub.delete(memberCluster(ns));
  });
  const alerts = async () =>
    (await firingAlerts()).filter((one) => [one.placement_namespace, one.member].includes(ns));
  await hub.apply(declaration(ns));
  const app = await place(placement(ns, { resources: [{ kind: "Deployment" }] }), deployment(ns));
  expect(await alerts()).toEqual([]);

  await hub.apply(deployment(ns, "web", "broken:1"));
  await hub.seesCondition(app, "Ready", { reason: "Unhealthy" });
  const alert = {
    alertname: "FleetwardPlacementFailing",
    severity: "critical",
    placement_namespace: ns,
    placement: "app",
  };
  await eventually(async () => expect(await alerts()).toEqual([alert]));

  await using absent = await ScriptedMember.join(await newToken());
  await hub.seesCondition(memberCluster(absent.name), "Ready", { status: "False" });
  const clusters = { names: ["member-1", absent.name], count: 1, preferred: { names: [absent.name] } };
  await place(placement(ns, { clusters }, "away"), configMap(ns));
  await hub.cli("suspend", ...naming(app));
  await hub.cli("suspend", `--member=${ns}`);
  await unlock(app);
  await eventually(async () => {
    const results = await evaluate(await scrapeHub(), QUERIES, 10);
    expect(QUERIES.filter((_query, index) => results[index]!.length === 0)).toEqual([]);
  });
  expect(await alerts(), "a suspension hides no fault, and is not one").toEqual([alert]);
  const scrape = await scrapeHub();
  expect(scrape, "a label that Prometheus would rename").not.toMatch(
    /[{,](namespace|job|instance|pod|service)=/,
  );
  for (const input of [scrape, await (await fetch(`${member1.agent.healthUrl}/metrics`)).text()])
    expect(await attempt("promtool", ["check", "metrics"], { input })).toMatchObject({
      status: 0,
      stderr: "",
    });

  await hub.apply(deployment(ns));
  await lock(app);
  await hub.cli("resume", ...naming(app));
  await ready(app);
  await eventually(async () => expect(await alerts()).toEqual([]));
});
