import { MAX_PROBLEMS } from "@fleetward/shared/api/conditions";
import { expect, test } from "vitest";
import { override, selecting } from "../render/overrides/test-fleet.ts";
import { overridePart } from "./override-status.ts";

const RULE = selecting({}, [{ replicas: 1 }]);
const FAILURE = { entry: 0, member: "paris", reason: "OverrideFailed", message: "it fails" };
const usage = (reach, { problems = [], named = [], found = [] } = {}) => ({
  members: 1,
  problems,
  entries: [{ reach, named, found }],
});
const partOf = (usages, of = RULE) =>
  overridePart(of, new Map(usages.map((one, i) => [`team-${i}/app`, one])));
const verdicts = ({ findings }) => findings.map(({ holds, reason }) => `${holds} ${reason}`);

test.each([
  ["no placement", [], ["true Rendered", "false MatchesNothing"]],
  ["a match in one of two", [usage("noObject"), usage("matched")], ["true Rendered", "true Matched"]],
  ["one that is not rendered", [usage("noObject"), undefined], ["undefined Pending", "undefined Pending"]],
  [
    "a failure beside one that is not rendered",
    [usage("unknown", { problems: [FAILURE] }), undefined],
    ["false OverrideFailed", "undefined Pending"],
  ],
])("Ready and Matched of a selecting override with %s", (_name, usages, expected) => {
  expect(verdicts(partOf(usages))).toEqual(expected);
});

test("an override is not Ready without the placement that it names", () => {
  expect(verdicts(partOf([], override([{ replicas: 1 }])))).toEqual([
    "false MatchesNothing",
    "false MatchesNothing",
  ]);
});

test.each([
  [[usage("noMember"), usage("otherNamespace")], ["its clusters match none of the placements' members"]],
  [[usage("noMember"), usage("noObject")], ["its target matches none of the placements' objects"]],
  [[usage("otherNamespace")], ["its target matches none of the placements' objects"]],
  [[usage("noObject"), usage("unknown")], undefined],
  [
    [usage("matched", { named: ["a", "b"] }), usage("matched", { named: ["a", "b"], found: ["a"] })],
    ["no object that it targets has a container named b"],
  ],
])("an entry is warned of only if it misses in every placement: %#", (usages, messages) => {
  expect(partOf(usages).fields.warnings?.map(({ message }) => message)).toEqual(messages);
});

test("the status of hundreds of failing placements stays small, and one's failures hide no other's", () => {
  const problems = Array.from({ length: MAX_PROBLEMS }, () => FAILURE);
  const { fields, findings } = partOf(Array.from({ length: 500 }, () => usage("unknown", { problems })));
  expect(fields.placements).toBe(500);
  expect(new Set(fields.problems.map(({ placement }) => placement)).size).toBe(MAX_PROBLEMS);
  expect(fields.problems).toHaveLength(MAX_PROBLEMS);
  expect(findings[0].message).toBe("entry 0 in Placement team-0/app on paris: it fails");
});
