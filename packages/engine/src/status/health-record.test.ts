import { expect, test } from "vitest";
import { healthRecord } from "./health-record.ts";

const NOW = 100;
const target = { digest: "sent", contentDigest: "new" };
const WELL = { digest: "sent", objects: 1, healthy: 1, pending: 0, failed: 0, unhealthy: [] };
const ailing = (reason) => ({ ...WELL, healthy: 0, unhealthy: [{ reason }] });
const since = (time, digest = "new") => ({ digest, since: time });

test.each([
  ["health is evidence, and ends a failure", { report: WELL }, since(5), "new", undefined],
  [
    "health of an earlier version is none",
    { report: { ...WELL, digest: "old" } },
    undefined,
    "old",
    undefined,
  ],
  ["nor is health with objects to come", { report: { ...WELL, pending: 1 } }, undefined, "old", undefined],
  [
    "nor is that of an unlocked copy",
    { report: { ...WELL, unlocks: [{ phase: "Unlocked" }] } },
    since(5),
    "old",
    undefined,
  ],
  ["starting is no failure", { report: ailing("Progressing") }, undefined, "old", undefined],
  ["a failure is dated", { report: ailing("Unhealthy") }, undefined, "old", since(NOW)],
  ["a restart between crashes keeps the date", { report: ailing("Progressing") }, since(5), "old", since(5)],
  ["new content starts over", { report: ailing("Unhealthy") }, since(5, "old"), "old", since(NOW)],
  ["so does a clock set back", { report: ailing("Unhealthy") }, since(500), "old", since(NOW)],
  ["silence ends a failure", { report: ailing("Unhealthy"), isHeard: false }, since(5), "old", undefined],
  ["so does a change that waits", { report: ailing("Unhealthy"), waitsFor: {} }, since(5), "old", undefined],
])("%s", (_name, delivery, before, healthyDigest, failing) => {
  const last = { healthyDigest: "old", failing: before };
  expect(healthRecord({ target, isHeard: true, ...delivery }, last, NOW)).toEqual({ healthyDigest, failing });
});

test.each([
  ["begins with health", WELL, undefined, "old", { digest: "new", until: NOW + 60 }],
  ["keeps its end", WELL, { digest: "new", until: NOW + 1 }, "old", { digest: "new", until: NOW + 1 }],
  ["clears the content at its end", WELL, { digest: "new", until: NOW }, "new", undefined],
  [
    "starts over with new content",
    WELL,
    { digest: "other", until: NOW },
    "old",
    { digest: "new", until: NOW + 60 },
  ],
  [
    "is cut by a clock set back",
    WELL,
    { digest: "new", until: 9999 },
    "old",
    { digest: "new", until: NOW + 60 },
  ],
  ["is lost by a crash", ailing("Progressing"), { digest: "new", until: NOW + 1 }, "old", undefined],
])("a proof of health %s", (_name, report, before, healthyDigest, proving) => {
  const last = { healthyDigest: "old", proving: before };
  expect(healthRecord({ target, isHeard: true, report }, last, NOW, 60)).toEqual({ healthyDigest, proving });
});
