import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { load, loadAll } from "js-yaml";
import { afterAll, expect, test } from "vitest";
import { run } from "../processes/run.ts";
import { ensureTools } from "../tools/install.ts";
import { chartFolder } from "../tools/locations.ts";
import { KUBERNETES_VERSION } from "../tools/pins.ts";

const { helm } = await ensureTools();
const CHART = chartFolder("hub");
const PLAIN_RULES = join(CHART, "files/alerts.yaml");
const rules = load(readFileSync(PLAIN_RULES, "utf8")).groups.flatMap((group) => group.rules);
const scratch = mkdtempSync(join(tmpdir(), "fleetward-alerts-"));

afterAll(() => rmSync(scratch, { recursive: true }));

function saved(name: string, content: object): string {
  writeFileSync(join(scratch, name), JSON.stringify(content));
  return join(scratch, name);
}

async function render(values: object) {
  const args = ["template", CHART, `--kube-version=${KUBERNETES_VERSION}`, "--namespace=hub", "--values=-"];
  const objects = loadAll(await run(helm, args, { input: JSON.stringify(values) }));
  return (kind: string) => objects.find((object) => object?.kind === kind);
}

const APP = 'placement_namespace="shop", placement="app"';
const EU = 'member="eu-1"';
const placement = (state: string, reason: string, pod = "a") =>
  `fleetward_placement_state{${APP}, state="${state}", reason="${reason}", namespace="hub", pod="${pod}"}`;
const member = (state: string) => `fleetward_member_state{${EU}, state="${state}", pod="a"}`;
const DAY = 24 * 60;

/** A sample a minute. `fires` has the labels, less the severity, of the only alert that fires at `minute`. */
interface Case {
  series: Record<string, string | number>;
  minute: number;
  fires?: string;
}

const LEADER = 'fleetward_leader{pod="a"}';
const CASES: Record<string, Record<string, Case>> = {
  FleetwardNoLeader: {
    "only followers": { series: { [LEADER]: 0 }, minute: 3, fires: "" },
    "nothing to scrape": { series: { [LEADER]: "1 1 stale" }, minute: 5, fires: "" },
    "a handover": { series: { [LEADER]: "1 0x9", 'fleetward_leader{pod="b"}': "0 0 0 1x7" }, minute: 3 },
  },
  FleetwardPlacementFailing: {
    "a bad release": { series: { [placement("failing", "Unhealthy")]: 1 }, minute: 5, fires: APP },
    "a new leader, which finds another reason": {
      series: {
        [placement("failing", "Unhealthy")]: "1 1 1 stale",
        [placement("failing", "RolloutFailed", "b")]: "_x4 1x5",
      },
      minute: 5,
      fires: APP,
    },
    "a brief fault": { series: { [placement("failing", "Unhealthy")]: "1 1 stale" }, minute: 5 },
    "a fault that is over": { series: { [placement("failing", "Unhealthy")]: "1x10 stale" }, minute: 14 },
  },
  FleetwardPlacementHeld: {
    "a held removal": { series: { [placement("held", "RemovalHeld")]: 1 }, minute: 15, fires: APP },
    "one that is soon approved": { series: { [placement("held", "RemovalHeld")]: "1x10 stale" }, minute: 15 },
  },
  FleetwardPlacementStuck: {
    "endless progress": { series: { [placement("progressing", "Pending")]: 1 }, minute: 60, fires: APP },
    "a kind that cannot be watched": {
      series: { [placement("unknown", "WatchFailed")]: 1 },
      minute: 60,
      fires: APP,
    },
    "a slow start": { series: { [placement("progressing", "Progressing")]: 1 }, minute: 50 },
    "a member that is down": { series: { [placement("unknown", "MemberUnreachable")]: 1 }, minute: 90 },
  },
  FleetwardPlacementDisplaced: {
    "work that stays away": {
      series: { [`fleetward_placement_displaced{${APP}}`]: 1 },
      minute: 60,
      fires: APP,
    },
    "work that soon returns": {
      series: { [`fleetward_placement_displaced{${APP}}`]: "1x20 stale" },
      minute: 60,
    },
  },
  FleetwardPlacementForgotten: {
    "an approval that nobody gives": {
      series: { [placement("waiting", "WaitingForApproval")]: 1 },
      minute: DAY,
      fires: APP,
    },
    "a pause overnight": { series: { [placement("waiting", "RolloutPaused")]: 1 }, minute: DAY - 60 },
    "a window next week": { series: { [placement("waiting", "WaitingForWindow")]: 1 }, minute: 2 * DAY },
    "a long soak": { series: { [placement("waiting", "RollingOut")]: 1 }, minute: 2 * DAY },
    "a member that has not joined": {
      series: { [placement("waiting", "NotJoined")]: 1, [member("declared")]: 1 },
      minute: 2 * DAY,
    },
  },
  FleetwardSuspensionForgotten: {
    "a placement": {
      series: { [`fleetward_placement_suspended_timestamp_seconds{${APP}}`]: -86_000 },
      minute: 60,
      fires: APP,
    },
    "a member": {
      series: { [`fleetward_member_suspended_timestamp_seconds{${EU}}`]: -86_000 },
      minute: 60,
      fires: EU,
    },
    "a suspension of some hours": {
      series: {
        [`fleetward_placement_suspended_timestamp_seconds{${APP}}`]: 0,
        [placement("waiting", "Suspended")]: 1,
      },
      minute: DAY - 60,
    },
  },
  FleetwardMemberDown: {
    "a lost link": { series: { [member("down")]: 1 }, minute: 5, fires: EU },
    "a loss that the hub cannot record": { series: { [member("unknown")]: 1 }, minute: 5, fires: EU },
    "one new leader after another": {
      series: { [member("unknown")]: "1 stale 1 stale 1 stale 1" },
      minute: 6,
    },
    "a restart": { series: { [member("down")]: "1 1 stale" }, minute: 5 },
  },
  FleetwardMemberUnguarded: {
    "a missing guard": { series: { [member("unguarded")]: 1 }, minute: 15, fires: EU },
    "a guard that comes back": { series: { [member("unguarded")]: "1x5 stale" }, minute: 15 },
  },
  FleetwardMemberUnlocked: {
    "a long unlock": {
      series: { [`fleetward_member_unlocked_placements{${EU}}`]: 1, [placement("waiting", "Unlocked")]: 1 },
      minute: 90,
      fires: EU,
    },
    "one of an hour": {
      series: { [`fleetward_member_unlocked_placements{${EU}}`]: "1x60 stale" },
      minute: 90,
    },
  },
  FleetwardUnlistedTrouble: {
    "failing placements": {
      series: { 'fleetward_placements_unlisted{state="failing"}': 3 },
      minute: 15,
      fires: 'state="failing"',
    },
    "members that are down": {
      series: { 'fleetward_members_unlisted{state="down"}': 1 },
      minute: 15,
      fires: 'state="down"',
    },
    "only ready ones": {
      series: {
        'fleetward_placements_unlisted{state="ready"}': 900,
        'fleetward_placements_unlisted{state="failing"}': 0,
      },
      minute: 30,
    },
  },
};

test.each(rules)("$alert fires when it should, and alone, by promtool", async ({ alert, labels }) => {
  const cases = Object.entries(CASES[alert] ?? {});
  expect(new Set(cases.map(([, { fires }]) => fires !== undefined))).toEqual(new Set([true, false]));
  const tests = cases.map(([name, { series, minute, fires }]) => ({
    name,
    interval: "1m",
    input_series: Object.entries({ [LEADER]: 1, ...series }).map(([id, values]) => ({
      series: id,
      values: typeof values === "number" ? `${values}+0x${minute}` : values,
    })),
    promql_expr_test: [
      {
        expr: 'sum without (alertstate) (ALERTS{alertstate="firing"})',
        eval_time: `${minute}m`,
        exp_samples:
          fires === undefined
            ? []
            : [{ labels: `{alertname="${alert}", severity="${labels.severity}", ${fires}}`, value: 1 }],
      },
    ],
  }));
  // Evaluating days minute by minute would take promtool most of one.
  const evaluation_interval = cases.some(([, { minute }]) => minute > DAY / 2) ? "1h" : "1m";
  const file = saved(`${alert}.json`, { rule_files: [PLAIN_RULES], evaluation_interval, tests });
  expect(await run("promtool", ["test", "rules", file])).toContain("SUCCESS");
});

test("an alert gives the command for its placement, with or without a namespace", async () => {
  const { labels, annotations } = rules.find(({ alert }) => alert === "FleetwardPlacementFailing");
  const expected = (own: object, key: string, args: string) => ({
    exp_labels: { ...labels, ...own },
    exp_annotations: {
      ...annotations,
      summary: `The placement ${key} is failing.`,
      description: `Run \`fleetward status ${args}\` for the cause.`,
    },
  });
  const failing = [
    placement("failing", "Unhealthy"),
    'fleetward_placement_state{placement="dns", state="failing"}',
  ];
  const exp_alerts = [
    expected({ placement_namespace: "shop", placement: "app" }, "shop/app", "-n shop app"),
    expected({ placement: "dns" }, "dns", "clusterplacement/dns"),
  ];
  const input_series = failing.map((series) => ({ series, values: "1x5" }));
  const alert_rule_test = [{ alertname: "FleetwardPlacementFailing", eval_time: "5m", exp_alerts }];
  const file = saved("words.json", {
    rule_files: [PLAIN_RULES],
    tests: [{ interval: "1m", input_series, alert_rule_test }],
  });
  expect(await run("promtool", ["test", "rules", file])).toContain("SUCCESS");
});

test("each alert links to its own section of the runbook, which has no other", () => {
  const page = readFileSync(join(CHART, "../../docs/how-to/runbook.md"), "utf8");
  const headings = [...page.matchAll(/^## (Fleetward\w+)$/gm)].map(([, heading]) => heading);
  expect(rules.map(({ alert }) => alert)).toEqual(headings);
  expect(rules.map(({ annotations }) => annotations.runbook_url)).toEqual(
    headings.map((heading) => `docs/how-to/runbook.md#${heading.toLowerCase()}`),
  );
});

test("by default the chart installs no monitoring, and the metrics name nothing", async () => {
  const find = await render({ serviceMonitor: { enabled: true } });
  expect(["PrometheusRule", "ConfigMap", "NetworkPolicy"].flatMap((kind) => find(kind) ?? [])).toEqual([]);
  expect(JSON.stringify(find("Deployment"))).not.toContain("--metrics-names");
});

test("the chart installs the plain files as they are", async () => {
  const find = await render({ prometheusRule: { enabled: true }, grafanaDashboard: { enabled: true } });
  expect(find("PrometheusRule").spec.groups.flatMap((group) => group.rules)).toEqual(rules);
  expect(find("ConfigMap")).toMatchObject({
    metadata: { namespace: "hub", labels: { grafana_dashboard: "1" } },
    data: { "fleetward.json": readFileSync(join(CHART, "files/dashboard.json"), "utf8") },
  });
  expect(JSON.stringify(find("Deployment"))).toContain('"--metrics-names=1000"');
  expect(await run("promtool", ["check", "rules", "--lint-fatal", PLAIN_RULES])).toContain(
    `${rules.length} rules found`,
  );
});

test("the chart's values add labels, move the runbook, leave alerts out and name the port's readers", async () => {
  const prometheusRule = {
    enabled: true,
    labels: { release: "stack" },
    alertLabels: { team: "fleet" },
    disabled: ["FleetwardMemberDown"],
    runbookUrl: "https://wiki.example.com/runbook",
  };
  const readers = [{ namespaceSelector: { matchLabels: { team: "monitoring" } } }];
  const find = await render({ prometheusRule, metrics: { limit: 0, readers } });
  const { metadata, spec } = find("PrometheusRule");
  expect(metadata.labels.release).toBe("stack");
  expect(spec.groups[0].rules[0]).toMatchObject({
    labels: { team: "fleet", severity: "critical" },
    annotations: { runbook_url: "https://wiki.example.com/runbook#fleetwardnoleader" },
  });
  expect(await run("promtool", ["check", "rules", saved("chart.json", spec)])).toContain(
    `${rules.length - 1} rules found`,
  );
  expect(JSON.stringify(find("Deployment"))).toContain('"--metrics-names=0"');
  expect(find("NetworkPolicy").spec.ingress).toEqual([
    { ports: [{ port: 8443 }] },
    { ports: [{ port: 8080 }], from: readers },
  ]);
  await expect(render({ prometheusRule: { enabled: true, disabled: ["MemberDown"] } })).rejects.toThrow(
    "is not an alert",
  );
});
