// Runs the benchmark's parts, all of them or those named, and prints one table. It fails if a target is missed.
import { availableParallelism, loadavg } from "node:os";
import type { Row } from "./rows.ts";

const PARTS: Record<string, () => Promise<{ run: () => Promise<Row[]> }>> = {
  latency: () => import("./real/latency.ts"),
  burst: () => import("./real/burst.ts"),
  placements: () => import("./real/placements.ts"),
  rest: () => import("./real/rest.ts"),
  growth: () => import("./real/growth.ts"),
  secrets: () => import("./real/secrets.ts"),
  inventory: () => import("./inventory.ts"),
  stall: () => import("./stall.ts"),
  "inventory-load": () => import("./real/inventory-load.ts"),
  streams: () => import("./real/streams.ts"),
  templates: () => import("./templates.ts"),
  charts: () => import("./charts/main.ts"),
  scale: () => import("./scale/main.ts"),
  links: () => import("./scale/links.ts"),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = names.find((name) => !Object.hasOwn(PARTS, name));
if (unknown !== undefined) {
  console.error(
    `the benchmark has no part ${JSON.stringify(unknown)}; choose from ${Object.keys(PARTS).join(", ")}`,
  );
  process.exit(2);
}

const rows: Row[] = [];
for (const name of names) {
  console.error(`Running ${name}`);
  rows.push(...(await (await PARTS[name]!()).run()));
}

const header = ["WHAT", "MEASURED", "BASELINE", "RATIO", "TARGET", "MET"];
const lines = [
  header,
  ...rows.map(({ what, measured, baseline = "-", ratio, target = "-", met }) => [
    what,
    measured,
    baseline,
    ratio?.toFixed(2) ?? "-",
    target,
    met === undefined ? "-" : met ? "yes" : "NO",
  ]),
];
const widths = header.map((_, column) => Math.max(...lines.map((line) => line[column]!.length)));
for (const line of lines)
  console.log(
    line
      .map((cell, column) => cell.padEnd(widths[column]!))
      .join("  ")
      .trimEnd(),
  );
console.log(`\n${availableParallelism()} cores, load average ${loadavg()[1]!.toFixed(1)} over five minutes`);
if (rows.some(({ met }) => met === false)) process.exitCode = 1;
