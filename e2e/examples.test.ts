import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { hub, members } from "./harness/fleet.ts";
import {
  clusterPlacement,
  configMap,
  deployment,
  object,
  placement,
  service,
  serviceAccount,
} from "./harness/objects.ts";
import { naming } from "./harness/reports.ts";
import { test } from "./harness/test.ts";

const ROOT = join(import.meta.dirname, "../examples");

const EXAMPLES = [
  {
    folder: "cluster-wide",
    app: clusterPlacement("team-a", {}),
    placed: [
      object("v1", "ResourceQuota", "team-a/team-a"),
      object("scheduling.k8s.io/v1", "PriorityClass", "team-a"),
    ],
  },
  {
    folder: "dependencies",
    app: placement("billing", {}, "billing"),
    placed: [deployment("billing", "api"), configMap("billing", "api"), serviceAccount("billing", "api")],
  },
  {
    folder: "envelope",
    app: placement("reports", {}, "reports"),
    placed: [object("batch/v1", "Job", "reports/first-report")],
  },
  {
    folder: "shop",
    app: placement("shop", {}, "shop"),
    placed: [deployment("shop"), service("shop"), configMap("shop", "web")],
  },
];

test("every example is tried here", () => {
  // The chart needs a repository, so the test of `sandbox publish` tries it.
  const folders = readdirSync(ROOT).filter((name) => !["README.md", "chart"].includes(name));
  expect(folders.sort()).toEqual(EXAMPLES.map(({ folder }) => folder));
});

test.concurrent.for(EXAMPLES)("the example $folder becomes Ready and withdraws", async (example) => {
  const { folder, app, placed } = example;
  await hub.cluster.kubectl(["apply", "-f", join(ROOT, folder)]);
  await hub.cli("status", ...naming(app), "--wait", "--timeout=60s");
  for (const site of members) expect(await site.uids(...placed)).toHaveLength(placed.length);

  await hub.cluster.kubectl(["delete", "--wait=false", "-f", join(ROOT, folder)]);
  for (const site of members) await site.loses(...placed);
});
