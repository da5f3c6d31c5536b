import { expect, test } from "vitest";
import { redialEnds } from "./placement-rules.ts";

const stored = (status) => ({ status: { conditions: [{ type: "Ready", status }] } });
const unheard = (heardUntil, withdraw) => ({ binding: { spec: { withdraw } }, heard: false, heardUntil });

test.each([
  ["the first lost link runs out", "True", "AwaitingReport", [unheard(2000), unheard(1000)], 6000],
  ["the handover ends, for a member never heard", "True", "AwaitingReport", [unheard()], 99],
  ["now, if something else is wrong", "True", "Unhealthy", [unheard(1000)], 0],
  ["now, if it was not Ready", "False", "AwaitingReport", [unheard(1000)], 0],
  ["now, if only a leaving member is unheard", "True", "AwaitingReport", [unheard(1000, "Delete")], 0],
])("a stored status stays until %s", (_name, status, reason, bindings, expected) => {
  expect(redialEnds(stored(status), { reason }, bindings, 99)).toBe(expected);
});
