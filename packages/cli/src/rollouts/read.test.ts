import { expect, test } from "vitest";
import { doubtAboutCompletion } from "./read.ts";

const rollout = (phase, updated) => ({ phase, revision: 3, stages: [{ members: 2, updated }] });
const health = (status) => [{ type: "Healthy", status, message: "on b: no word" }];
const problem = (reason) => [{ member: "b", reason, message: "no word" }];

test.each([
  ["all is well", { conditions: health("True") }, undefined],
  ["a member has since failed", { conditions: health("False"), problems: problem("Unhealthy") }, undefined],
  ["a member's state is unknown", { conditions: health("Unknown") }, "on b: no word"],
  [
    "one member has failed and another is unreachable",
    { conditions: health("False"), problems: problem("MemberUnreachable") },
    "on b: no word",
  ],
  [
    "a member was left behind",
    { rollout: rollout("Complete", 1) },
    "some members have yet to get revision 3; see `fleetward status`",
  ],
  ["it has failed", { rollout: rollout("Failed", 1), conditions: health("Unknown") }, undefined],
])("the doubt about a rollout's end when %s", (_name, status, doubt) => {
  expect(doubtAboutCompletion({ status: { rollout: rollout("Complete", 2), ...status } })).toBe(doubt);
});
