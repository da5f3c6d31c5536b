import { expect, test } from "vitest";
import { byConvention } from "./convention.ts";

/** Conditions written as `Type=Status` or `Type=Status/Reason`, oldest first. */
function having(...texts: string[]) {
  return {
    conditions: texts.map((text, at) => {
      const [, type, status, reason] = /^(.+)=(\w+)\/?(\w+)?$/.exec(text) ?? [];
      return { type, status, reason, lastTransitionTime: new Date(at * 1000).toISOString() };
    }),
  };
}

function judge(status: unknown) {
  return byConvention({
    apiVersion: "a.io/v1",
    kind: "Oven",
    metadata: { name: "a", generation: 2 },
    spec: { replicas: 2 },
    status,
  });
}

test.each<[unknown, string]>([
  [{ phase: "Failed", message: "no gas" }, "its status.phase is Failed: no gas"],
  [{ state: "error" }, "status.state"],
  [{ OvenStatus: "HEATING_FAILED" }, "OvenStatus"],
  [{ phase: "NotReady" }, "NotReady"],
  [{ phase: "CrashLoopBackOff" }, "CrashLoopBackOff"],
  [{ phase: "Running", health: "red" }, "health"],
  [{ status: "Error: the door is open" }, "door"],
  [{ burner: { state: "Broken" } }, "status.burner.state"],
  [{ phase: "Failed", ...having("Ready=True") }, "Failed"],
  [{ phase: "Pending", failureMessage: "no gas" }, "no gas"],
  [{ error: { message: "no gas" } }, "no gas"],
  ["Failed", "Failed"],
  [{ state: "Completed", passed: false }, "status.passed"],
  [
    { observedGeneration: -1, conditions: [{ type: "Ready", status: "False", observedGeneration: 2 }] },
    "not Ready",
  ],
  [{ state: "Baking", timer: { state: "OutOfSync" } }, "OutOfSync"],
  [{ state: "Door not closed" }, "not closed"],
  [{ health: "HEAT_WARN" }, "HEAT_WARN"],
  [{ connected: "NotConnected" }, "NotConnected"],
  [{ burners: [{ state: "On" }, { state: "Faulted" }] }, "status.burners.state"],
  [{ phase: "Running", ...having("BurnersHealthy=False") }, "BurnersHealthy"],
  [having("Failed=True"), "Failed is True"],
  [having("Ready=True", "BurnerError=True"), "BurnerError"],
  [having("NotReady=True"), "NotReady"],
  [having("Ready=False"), "it is not Ready"],
  [having("Healthy=False"), "it is not Healthy"],
  [having("a.io/gas-connected=False"), "gas-connected is False"],
  [having("NoErrors=False"), "NoErrors"],
  [having("Ready=True", "Synced=False"), "Synced"],
  [having("Available=True", "Progressing=False/DeadlineExceeded"), "Progressing"],
  [having("Ready=False/Creating", "Heated=False/IgnitionFailed"), "IgnitionFailed"],
  [having("Ready=True", "Error=True", "Ready=True", "Error=True"), "Error"],
  [{ conditions: [{ type: "ready", status: false }] }, "not ready"],
  [{ kitchens: [having("Accepted=True"), having("Accepted=False/NoRoom")] }, "NoRoom"],
])("%j has failed", (status, cause) => {
  expect(judge(status)).toEqual({ reason: "Unhealthy", message: expect.stringContaining(cause) });
});

test.each<unknown>([
  { phase: "Pending" },
  { state: "IN_PROGRESS" },
  { phase: "Unknown" },
  { ready: false },
  having("Complete=False"),
  { observedGeneration: 1, phase: "Failed" },
  { ready: "1/3" },
  { readyReplicas: 1 },
  { burner: { state: "Starting" } },
  having("Ready=Unknown"),
  having("Ready=False/Provisioning", "GasConnected=False"),
  having("NotReady=True/Creating"),
  having("Succeeded=Unknown"),
  having("Ready=True", "Reconciling=True"),
])("%j is progressing", (status) => expect(judge(status)?.reason).toBe("Progressing"));

test.each<unknown>([
  undefined,
  null,
  {},
  { phase: "Baking" },
  { observedGeneration: { toString: 1, valueOf: 1 } },
  { observedGeneration: JSON.rawJSON("9007199254740993") },
  { phase: "Paused" },
  { cleaningState: "NotRequired", ready: "3/3" },
  { phase: "Running", bakes: [{ state: "Failed" }] },
  { state: "FailoverReady" },
  { state: "NoErrors" },
  { status: "OK, after 2 errors" },
  { phase: "Running", previousPhase: "Failed", lastRun: { state: "Failed" }, history: [{ state: "Failed" }] },
  { phase: "Running", cleaning: { state: "Pending" }, error: "an old one" },
  { readyReplicas: 2, errors: [] },
  { conditions: "none", phase: 3, parts: [null, 1] },
  having("Failed=False", "Degraded=False/NoErrors", "Paused=False"),
  having("Available=True", "Progressing=True"),
  having("Ready=True", "Active=False", "BackupReady=False", "Warning=True"),
  having("Running=False", "BackupReady=False/Disabled"),
  having("Ready=True", "Error=True", "Ready=True"),
  { conditions: [{ type: "LightReady", status: "False", severity: "Info" }] },
])("%j is healthy", (status) => expect(judge(status)).toBeUndefined());
