import { atOnce } from "@fleetward/shared/runtime/slices";
import { expect, test } from "vitest";
import { ManifestSet, toManifest } from "../objects/manifest-set.ts";
import { revisionId } from "./capture.ts";

function idOf(spec, { divided = false, entries = [], created = 0, placements } = {}) {
  const set = new ManifestSet();
  set.set(
    "web",
    toManifest({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" }, spec }, created),
  );
  return atOnce(
    revisionId(set, [{ metadata: { name: "o" }, spec: { entries, placements } }], "salt", () =>
      divided ? ["spec", "replicas"] : undefined,
    ),
  );
}

test.each([
  ["the same content, created again", idOf({ replicas: 1 }), idOf({ replicas: 1 }, { created: 9 }), true],
  [
    "scaling a divided workload",
    idOf({ replicas: 1 }, { divided: true }),
    idOf({ replicas: 9 }, { divided: true }),
    true,
  ],
  ["scaling a duplicated workload", idOf({ replicas: 1 }), idOf({ replicas: 9 }), false],
  [
    "another change to a divided workload",
    idOf({}, { divided: true }),
    idOf({ paused: true }, { divided: true }),
    false,
  ],
  ["a changed override", idOf({}), idOf({}, { entries: [{ omit: true }] }), false],
  ["an override's move to the end of the order", idOf({}), idOf({}, { placements: {} }), false],
  [
    "a change to which other placements it selects",
    idOf({}, { placements: {} }),
    idOf({}, { placements: { exclude: ["other"] } }),
    true,
  ],
])("whether the revision stays the same after %s", (_name, before, after, same) => {
  expect(before === after).toBe(same);
});

test("content keeps the id that earlier releases stored it under", () => {
  expect(idOf({ replicas: 1 }, { entries: [{ omit: true }] })).toBe("2b0e8eb3579f7aca35df");
});
