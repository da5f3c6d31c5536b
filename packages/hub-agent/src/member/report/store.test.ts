import { expect, test } from "vitest";
import { storeStatus } from "./store.ts";

const binding = { metadata: { name: "app.a", resourceVersion: "7" } };

test.each([
  ["is one write, which names the version that was read", {}, [["fleetward-member", "7"]]],
  [
    "has an earlier version's manager let go of a field that it dropped",
    { heldRemoval: { token: "t" } },
    [
      ["fleetward-member", "7"],
      ["fleetward-renderer", "8"],
    ],
  ],
])("storing a status %s", async (_name, kept, expected) => {
  const writes = [];
  const applyStatus = async (_resource, _name, status, manager, version) => {
    writes.push([manager, version]);
    return { metadata: { resourceVersion: "8" }, status: { ...status, ...kept } };
  };
  await storeStatus({ applyStatus }, { cache: { observe() {} } }, binding, {
    objects: 1,
    heldRemoval: undefined,
  });
  expect(writes).toEqual(expected);
});
