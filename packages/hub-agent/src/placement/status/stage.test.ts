import { WritableTable, Notifier } from "@fleetward/shared/runtime/table";
import { testRuntime } from "@fleetward/shared/testing/virtual-clock";
import { expect, onTestFinished, test, vi } from "vitest";
import { startStatus } from "./stage.ts";

/** A new leader that finds the placement `app` Ready, and has no selection for it. */
function inherit({ isFailing = false, handedOver = false }) {
  const runtime = testRuntime();
  onTestFinished(runtime.stop);
  const table = (rest = {}) => Object.assign(new Notifier(runtime.log), rest);
  const placements = Object.assign(new WritableTable(runtime.log), { cacheOf: () => ({ observe() {} }) });
  placements.set("app", {
    metadata: { name: "app", uid: "1", generation: 2 },
    spec: { resources: [], clusters: {} },
    status: { observedGeneration: 1, conditions: [{ type: "Ready", status: "True" }] },
  });
  const quiet = ["omissions", "revisions", "rollouts", "reports", "targets"];
  const tables = {
    ...Object.fromEntries(quiet.map((name) => [name, table()])),
    placements,
    schedules: table({ hasHeldMove: () => false }),
    members: Object.assign(new WritableTable(runtime.log), { declared: table() }),
    bindings: table({ placements: () => [], of: () => [], gatherMs: (_key, leastMs) => leastMs }),
    overrides: table({ placements: () => [], changes: table(), watched: { keys: () => [] } }),
    selections: table({ failures: table(), current: () => undefined, isFailing: () => isFailing }),
  };
  const [written, caughtUp] = [[], vi.fn()];
  const kube = { applyStatus: (_resource, _metadata, status) => written.push(status) };
  startStatus(
    { ...runtime, kube },
    tables,
    { standings: new WritableTable(runtime.log) },
    { takeover: { handedOver, caughtUp } },
  );
  const ready = () => written.at(-1)?.conditions.find(({ type }) => type === "Ready");
  return { clock: runtime.clock, ready, caughtUp };
}

test("a placement whose selection fails stops being Ready", async () => {
  const { clock, ready } = inherit({ isFailing: true });
  await clock.advance(1000);
  expect(ready()).toMatchObject({ status: "False", reason: "SourceUnavailable" });
});

test("a placement that cannot be judged loses an earlier leader's Ready", async () => {
  const { clock, ready, caughtUp } = inherit({});
  await clock.advance(1000);
  expect(ready()).toMatchObject({ status: "Unknown", observedGeneration: 1 });
  expect(caughtUp).toHaveBeenCalledWith("placements");
});

test("after a handover, it keeps that Ready only while members may be redialling", async () => {
  const { clock, ready, caughtUp } = inherit({ handedOver: true });
  await clock.advance(9000);
  expect(ready()).toBeUndefined();
  expect(caughtUp).not.toHaveBeenCalled();
  await clock.advance(1000);
  expect(ready()).toMatchObject({ status: "Unknown" });
});
