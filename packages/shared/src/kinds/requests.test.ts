import { expect, test } from "vitest";
import { podRequests } from "./requests.ts";

const asking = (cpu, more = {}) => ({ resources: { requests: { cpu } }, ...more });
const sidecar = (cpu) => asking(cpu, { restartPolicy: "Always" });

test.each([
  ["nothing without a spec", undefined, 0],
  ["the sum of its containers", { containers: [asking("250m"), asking(1)] }, 1250],
  ["a limit that has no request", { containers: [{ resources: { limits: { cpu: "2" } } }] }, 2000],
  [
    "its largest init container",
    { initContainers: [asking("3"), asking("2")], containers: [asking("1")] },
    3000,
  ],
  ["its sidecars too", { initContainers: [sidecar("1")], containers: [asking("1")] }, 2000],
  ["an init container beside an earlier sidecar", { initContainers: [sidecar("1"), asking("3")] }, 4000],
  [
    "its own request and overhead",
    asking("2", { containers: [asking("1")], overhead: { cpu: "100m" } }),
    2100,
  ],
])("a pod takes %s", (_name, spec, cpuMillis) => {
  expect(podRequests(spec)).toEqual({ cpuMillis, memoryMiB: 0, pods: 1 });
});
