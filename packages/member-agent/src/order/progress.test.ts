import { expect, test } from "vitest";
import { advance, DELETE_RETRY_MS, initialProgress, isOver } from "./progress.ts";

const KEY = "batch/Job/shop/task";
const NOW = 1000;
const EVERY_EVENT = ["install", "upgrade", "rollback", "delete"].flatMap((one) => [
  `pre-${one}`,
  `post-${one}`,
]);
const FAILURE = { object: KEY, message: "no", time: NOW };

const fresh = (finding) => initialProgress("", { revision: "b", hooks: [KEY] }, finding);
/** Revisions a and b have been installed in turn. */
const at = (fields = {}) => ({
  ...fresh("same"),
  run: 7,
  history: ["a", "b"],
  deleteHooks: [KEY],
  ...fields,
});
const upgrading = (fields = {}) => at({ revision: "c", action: "Upgrade", step: "Before", ...fields });
const deleting = (fields = {}) => at({ action: "Delete", step: "Before", ...fields });
const made = (state, run = "7-Before") => ({ object: { run, state, failure: "no" } });

function next(progress, { revision = progress.revision || "b", retry, reverts, object, ...rest }) {
  const hooks = [{ key: KEY, events: EVERY_EVENT, weight: 0, deletePolicies: [], object }];
  return advance(progress, { wanted: { revision, hooks: [KEY], retry, reverts }, hooks, now: NOW, ...rest });
}

test.each([
  ["a new release", fresh("nothing"), {}, { action: "Install", step: "Before", admitted: undefined }],
  ["one that is found as wanted", fresh("same"), {}, { step: "Done", run: 0, admitted: "b" }],
  ["one that is found otherwise", fresh("different"), {}, { action: "Upgrade", step: "Before" }],
  ["a new revision", at(), { revision: "c" }, { action: "Upgrade", step: "Before", admitted: "b" }],
  ["an edit back", at(), { revision: "a" }, { action: "Upgrade", step: "Before" }],
  ["an undo", at(), { revision: "a", reverts: true }, { action: "Rollback", step: "Before" }],
  ["an undo to what it never ran", at(), { revision: "c", reverts: true }, { action: "Upgrade" }],
  ["a hook at work", upgrading(), made("running"), { step: "Before", run: 7 }],
  ["an earlier run's success", upgrading(), made("succeeded", "6-Before"), { step: "Before" }],
  ["a success", upgrading(), made("succeeded"), { step: "Objects", admitted: "c", owed: "Upgrade" }],
  ["a failure", upgrading(), made("failed"), { step: "Before", admitted: "b", failure: FAILURE }],
  ["applied objects", upgrading({ step: "Objects" }), { areObjectsApplied: true }, { step: "After" }],
  ["a retry", upgrading({ failure: FAILURE }), { retry: "x" }, { run: NOW, failure: undefined }],
  ["a spent retry", upgrading({ failure: FAILURE, retry: "x" }), { retry: "x" }, { failure: FAILURE }],
  ["a retry of a hook at work", upgrading(), { retry: "x", ...made("running") }, { run: 7 }],
  ["a retry of a stuck hook", upgrading(), { retry: "x", ...made("stuck") }, { run: NOW }],
  ["a revision behind a hook at work", upgrading(), { revision: "d", ...made("running") }, { revision: "c" }],
  ["that with a retry", upgrading(), { revision: "d", retry: "x", ...made("running") }, { revision: "d" }],
  ["a revision behind a stuck hook", upgrading(), { revision: "d", ...made("stuck") }, { revision: "d" }],
  [
    "a return after a failure",
    upgrading({ failure: FAILURE }),
    { revision: "b" },
    { step: "Done", failure: undefined },
  ],
  ["a return that still owes hooks", upgrading({ owed: "Install" }), { revision: "b" }, { step: "Objects" }],
  ["a hub that has not spoken", upgrading(), { wanted: undefined, ...made("succeeded") }, { step: "Before" }],
  ["a removal", at(), { removal: "whole" }, { action: "Delete", step: "Before" }],
  ["a removal of a part", at(), { removal: "part" }, { step: "Done", deleteHooks: [] }],
  [
    "a removal before any object",
    upgrading({ admitted: undefined }),
    { removal: "whole" },
    { deleteHooks: [] },
  ],
  ["a lost delete hook", at(), { removal: "whole", hooks: [] }, { failure: { object: KEY } }],
  ["a removal that is called off", deleting(), {}, { step: "Done", deleteHooks: [KEY] }],
  ["a failed delete hook", deleting({ failure: FAILURE }), { removal: "whole" }, { failure: FAILURE }],
  [
    "that much later",
    deleting({ failure: FAILURE }),
    { removal: "whole", now: NOW + DELETE_RETRY_MS },
    { failure: undefined },
  ],
])("what follows from %s", (_name, progress, situation, expected) => {
  expect(next(progress, situation)).toMatchObject(expected);
});

test.each([
  ["7-Before", { step: "Before" }, false],
  ["7-Before", { step: "Before", failure: FAILURE }, true],
  ["7-Before", { step: "Objects" }, true],
  ["7-After", { step: "Objects" }, false],
  ["7-After", { step: "Done" }, true],
  ["6-After", { step: "Before" }, true],
  ["8-Before", { step: "Done" }, false],
])("whether the run %s is over at %j", (run, fields, expected) => {
  expect(isOver(at(fields), run)).toBe(expected);
});
