import { expect, test } from "vitest";
import { withUnlockCondition } from "./unlock-status.ts";

const period = { by: "ada", since: "2030-01-01T10:00:00Z", until: "2030-01-01T11:00:00Z", changedObjects: 0 };

test.each([
  [[], undefined],
  [["Unlocked"], true],
  [["Restoring"], true],
  [["Ended"], false],
  [["Unlocked", "Ended"], true],
] as const)("with the phases %j, the condition Unlocked is %s", (phases, holds) => {
  const unlocks = phases.map((phase) => ({ ...period, phase }));
  const { findings } = withUnlockCondition({ manager: "any", fields: { unlocks }, findings: [] });
  expect(findings.find(({ type }) => type === "Unlocked")?.holds).toBe(holds);
});
