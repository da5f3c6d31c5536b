import { expect, test } from "vitest";
import { differingPaths } from "./differences.ts";

test("differences are named by path, and the status and the server's metadata are none", () => {
  const a = { metadata: { generation: 1 }, data: { same: "x", key: "old" }, list: [{ n: 1 }], status: 1 };
  const b = {
    metadata: { generation: 2, labels: { "a/b": "c" } },
    data: { same: "x", key: "new" },
    list: [{ n: 2 }],
    status: 2,
  };
  expect(differingPaths(a, b)).toEqual(["/data/key", "/list/0/n", "/metadata/labels/a~1b"]);
});
