import { expect, test } from "vitest";
import { overrideEntry } from "./entries.ts";

const PLACEMENTS = ["a", "b", "c"].map((namespace) => ({ metadata: { namespace, name: "app" } }));
const failure = (fields) => ({ member: "paris", reason: "OverrideFailed", message: "it fails", ...fields });

test("a selecting override is shown with each of its placements, and each fault with its own", () => {
  const status = {
    problems: [failure({ placement: "a/app" }), failure({ placement: "b/app" })],
    warnings: [{ reason: "MatchesNothing", message: "it misses" }],
  };
  const spec = { placements: { exclude: ["c/*"] }, entries: [{ replicas: 1 }] };
  const { placements, faults } = overrideEntry({ metadata: { name: "rule" }, spec, status }, PLACEMENTS);
  expect(placements).toEqual(["a/app", "b/app"]);
  expect(faults.map(({ placement }) => placement)).toEqual(["a/app", "b/app", undefined]);
});

test("an Override's faults belong to the placement that it names", () => {
  const tuning = {
    metadata: { namespace: "a", name: "tuning" },
    spec: { placement: "app" },
    status: { problems: [failure()] },
  };
  expect(overrideEntry(tuning, [])).toMatchObject({
    placements: ["a/app"],
    faults: [{ placement: "a/app" }],
  });
});
