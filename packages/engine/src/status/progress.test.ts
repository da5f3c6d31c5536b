import { expect, test } from "vitest";
import { mayWait } from "./progress.ts";

const starting = { reason: "Progressing", message: "0 of 1" };
const report = { digest: "new", objects: 1, pending: 0, failed: 0, healthy: 0, unhealthy: [starting] };
const holding = (...types) => types.map((type) => ({ type, status: "True" }));
const applied = (digest, ...types) => ({
  desiredDigest: digest,
  appliedDigest: digest,
  conditions: holding(...types),
});

test.each([
  ["Pods are starting", {}, "yes"],
  ["the member has yet to report", { delivery: { report: undefined } }, "yes"],
  ["a new binding has no target yet", { delivery: { target: undefined } }, "yes"],
  ["the stored status says Healthy", { stored: applied("old", "Applied", "Healthy") }, "briefly"],
  ["a rollout reads it", { spec: { revision: "r" } }, "briefly"],
  ["shares go by it", { spec: { shares: [] } }, "briefly"],
  ["all is healthy", { report: { healthy: 1, unhealthy: [] } }, "no"],
  ["an object has failed to apply", { report: { failed: 1 } }, "no"],
  ["a Pod crashes", { report: { unhealthy: [{ reason: "Unhealthy" }] } }, "no"],
  ["a wave waits", { report: { waiting: "wave 1" } }, "no"],
  ["the member is away", { delivery: { link: undefined } }, "no"],
  ["the change is held still", { delivery: { waitsFor: {} } }, "no"],
  ["the stored status passes for up to date", { stored: applied("new", "Applied") }, "no"],
  ["a removal is held", { status: { heldRemoval: { token: "t" } } }, "no"],
  ["a hold has ended", { stored: { heldRemoval: { token: "t" } }, status: { heldRemoval: undefined } }, "no"],
  ["a loss is to be remembered", { status: { peaks: [{}] } }, "no"],
  ["an object cannot be rendered", { status: { renderProblems: [{}] } }, "no"],
])("whether a status may wait when %s", (_name, given, answer) => {
  const delivery = {
    link: {},
    target: { digest: "new" },
    report: { ...report, ...given.report },
    ...given.delivery,
  };
  const binding = { spec: { ...given.spec }, status: given.stored };
  expect(mayWait(delivery, binding, { desiredDigest: "new", applied: 1, ...given.status })).toBe(answer);
});
