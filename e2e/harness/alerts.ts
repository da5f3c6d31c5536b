// What Prometheus would make of a real hub's metrics, by promtool.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "@fleetward/sandbox/processes/run";
import { chartFolder } from "@fleetward/sandbox/tools/locations";
import { hub, scratchFile } from "./fleet.ts";

export const ALERT_RULES = join(chartFolder("hub"), "files/alerts.yaml");

export type Labels = Record<string, string>;

export async function scrapeHub(): Promise<string> {
  return (await fetch(`${hub.agent.healthUrl}/metrics`)).text();
}

/** The labels of each query's results, had Prometheus scraped this text, unchanged, for so many minutes. */
export async function evaluate(scrape: string, queries: string[], minutes: number): Promise<Labels[][]> {
  const input_series = [...scrape.matchAll(/^(fleetward_\S+) (\S+)$/gm)].map(([, series = "", text]) => {
    // promtool's clock starts at 0.
    const value = Number(text) - (series.includes("_timestamp_seconds") ? Date.now() / 1000 : 0);
    return { series, values: `${value.toFixed(3)}+0x${minutes}` };
  });
  // promtool has no command to query with, but prints what it got when a test expects nothing.
  const promql_expr_test = queries.map((query, index) => ({
    expr: `label_replace(${query}, "query", "${index}", "", "")`,
    eval_time: `${minutes}m`,
  }));
  const file = scratchFile("promtool.json");
  const tests = [{ interval: "1m", input_series, promql_expr_test }];
  writeFileSync(file, JSON.stringify({ rule_files: [ALERT_RULES], tests }));
  const { status, stdout, stderr } = await attempt("promtool", ["test", "rules", file]);
  const output = stdout + stderr;
  const results = output.match(/^\s*got: ?.*$/gm) ?? [];
  if (/\berr(or)?:/.test(output) || (status !== 0 && results.length === 0))
    throw new Error(`promtool failed: ${output}`);
  const found = (results.join().match(/\{.*?\}/g) ?? []).map((series): Labels =>
    Object.fromEntries([...series.matchAll(/(\w+)="(.*?)"/g)].map(([, name, value]) => [name, value])),
  );
  return queries.map((_query, index) =>
    found.flatMap(({ query, ...labels }) => (query === String(index) ? labels : [])),
  );
}

/**
 * The labels, `alertname` among them, of the chart's alerts that would fire if the hub's present metrics lasted for so
 * many minutes. Other tests use the fleet too, so look for the alerts about your own namespace or member.
 */
export async function firingAlerts(minutes = 20): Promise<Labels[]> {
  const query = 'sum without (alertstate) (ALERTS{alertstate="firing"})';
  return (await evaluate(await scrapeHub(), [query], minutes)).flat();
}
