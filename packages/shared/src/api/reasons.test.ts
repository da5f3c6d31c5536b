import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { REASON } from "./names.ts";

/** Reasons that only ever say that all is well. */
const GOOD_NEWS: string[] = [
  REASON.joined,
  REASON.keyRotated,
  REASON.left,
  REASON.removed,
  REASON.connected,
  REASON.guarded,
  REASON.locked,
  REASON.resumed,
  REASON.windowOpen,
  REASON.forced,
  REASON.scheduled,
  REASON.rendered,
  REASON.matched,
  REASON.approved,
  REASON.ready,
  REASON.applied,
  REASON.healthy,
  REASON.noFailure,
];

test("the troubleshooting page has a row for every reason that can be a problem, and for no other", () => {
  const page = readFileSync(new URL("../../../../docs/how-to/troubleshoot.md", import.meta.url), "utf8");
  const documented = [...page.matchAll(/^\| `(\w+)` +\|/gm)].map(([, reason]) => reason);
  expect(new Set(documented)).toEqual(
    new Set(Object.values(REASON).filter((item) => !GOOD_NEWS.includes(item))),
  );
});
