import { expect, test } from "vitest";
import { APPLY_MODES } from "../api/apply-settings.ts";
import { policy } from "../api/policy.ts";
import { policyFromLink, policyToLink } from "./share.ts";

test.each(APPLY_MODES.existing)("existing: %s arrives as it was written", (existing) => {
  const written = policy.parse({ apply: { existing, drift: "Report" } });
  expect(policyFromLink(policyToLink(written))).toEqual(written);
});

test("a member that does not know Share reads Refuse", () => {
  const written = policy.parse({ apply: { existing: "Share" } });
  expect(policyToLink(written).policy?.apply?.existing).toBe("Refuse");
});
