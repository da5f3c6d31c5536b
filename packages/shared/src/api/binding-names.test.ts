import * as fc from "fast-check";
import { expect, test } from "vitest";
import { appliedBindingName } from "./applied-binding.ts";
import { bindingName } from "./resource-binding.ts";

const OBJECT_NAME = /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

test("a binding is in its Placement's namespace, and in the hub's for a ClusterPlacement", () => {
  expect(bindingName("shop/app", "eu-1", "hub")).toEqual({ namespace: "shop", name: "app.eu-1" });
  expect(bindingName("base", "eu-1", "hub")).toEqual({ namespace: "hub", name: "base.eu-1" });
});

test("placements whose keys look alike get different AppliedBindings", () => {
  const keys = ["a/b", "a.b", "a-b", "a/b.c", "a.b.c", "a-b.c", "a.b-c", "a-b/c"];
  expect(new Set(keys.map(appliedBindingName)).size).toBe(keys.length);
});

test("generated names are valid for every valid placement and member", async () => {
  const names = fc
    .array(fc.stringMatching(/^[a-z]([-a]{0,20}[a-z])?$/), { minLength: 1, maxLength: 40, size: "max" })
    .map((parts) => `${parts.join(".").slice(0, 252)}z`);
  await fc.assert(
    fc.property(fc.constantFrom("", "shop/", `${"n".repeat(63)}/`), names, (prefix, name) => {
      expect(appliedBindingName(prefix + name)).toMatch(OBJECT_NAME);
      expect(bindingName(prefix + name, "m".repeat(63), "hub").name).toMatch(OBJECT_NAME);
    }),
    { seed: 1 },
  );
});
