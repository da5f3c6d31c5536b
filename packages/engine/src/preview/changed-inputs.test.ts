import { expect, test } from "vitest";
import { changedInputs } from "./changed-inputs.ts";

const RULES = "fleetward.dev/ClusterOverride";

test.each([
  ["names no dependency", undefined, ["ConfigMap", "Secret"]],
  ["names a Secret", "/Secret", ["ConfigMap"]],
  ["names a ServiceAccount, which may name more", "/ServiceAccount", []],
])(
  "the edits that show to a tenant under an unreadable override that %s",
  (_name, namedByOverrides, kinds) => {
    const inputs = {
      ConfigMap: "old",
      Secret: "old",
      "ClusterOverride.fleetward.dev": "hidden",
      namedByOverrides,
    };
    const selection = { inputs: { toRecord: () => ({ ConfigMap: "new", Secret: "new" }) } };
    const read = { selection, overrides: [], unreadable: new Set([RULES]) };
    expect(changedInputs({ spec: {}, status: { inputs } }, undefined, read)).toEqual(kinds);
  },
);
