import { expect, test } from "vitest";
import { reportsVersion } from "./pins.ts";

test.each([
  ["Kubernetes v1.34.3\n", "1.34.3", true],
  ["Client Version: v1.34.3\nKustomize Version: v5.7.1\n", "1.34.3", true],
  ["v3.19.0+conda-forge+g5a0d4fe\n", "3.19.0", true],
  ["Kubernetes v1.34.30\n", "1.34.3", false],
  ["Client Version: v1.34.3-dispatcher\n", "1.34.3", false],
  ["etcd Version: 3.5.1\nGo Version: go3.4.16\n", "3.4.16", false],
  ["", "3.4.16", false],
])("%j is version %s: %s", (output, version, expected) => {
  expect(reportsVersion(output, version)).toBe(expected);
});
