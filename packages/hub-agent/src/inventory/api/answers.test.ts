import { Catalog } from "@fleetward/shared/kube/discovery";
import { NODES, PODS, SERVICES } from "@fleetward/shared/kube/resource";
import { expect, test } from "vitest";
import { discoveryDocument, readableKinds } from "./discovery.ts";
import { podReady, podRestarts, podStatus } from "./pod-cells.ts";
import { asObjects, asTable } from "./presentation.ts";

const own = new Catalog([{ ...PODS, aliases: ["po"], verbs: [], subresources: [] }], []);
const stored = (kind, apiVersion, plural) => ({ kind, apiVersion, plural, namespaced: true, aliases: [] });

test("members' versions of a kind make one kind, served in each of them", () => {
  const versions = ["v1alpha1", "v1", "v2beta1"].map((version) => `x.io/${version}`);
  const kinds = readableKinds(
    versions.map((version) => stored("x.io/Widget", version, "widgets")),
    own,
  );
  expect(kinds).toMatchObject([{ apiVersions: ["x.io/v1", "x.io/v2beta1", "x.io/v1alpha1"] }]);
  for (const apiVersion of versions)
    expect(discoveryDocument({ to: "resources", apiVersion }, kinds)).toMatchObject({
      resources: [{ name: "widgets" }],
    });
});

test("a member cannot give one kind the name of another that the hub serves", () => {
  const kinds = readableKinds([stored("/Other", "v1", "pods"), stored("/Pod", "v1", "others")], own);
  expect(kinds).toMatchObject([{ kind: "Pod", plural: "pods", aliases: ["po"] }]);
});

const running = { ready: true, state: { running: {} } };
const waiting = (reason) => ({ restartCount: 3, state: { waiting: { reason } } });
const done = { state: { terminated: { reason: "Completed", exitCode: 0 } } };

test.each([
  [{ phase: "Pending" }, "0/2 Pending 0"],
  [{ phase: "Failed", reason: "Evicted" }, "0/2 Evicted 0"],
  [
    { phase: "Running", initContainerStatuses: [done], containerStatuses: [running, running] },
    "2/2 Running 0",
  ],
  [{ phase: "Running", containerStatuses: [running, waiting("CrashLoopBackOff")] }, "1/2 CrashLoopBackOff 3"],
  [{ phase: "Running", containerStatuses: [done, running] }, "1/2 Running 0"],
  [{ phase: "Succeeded", containerStatuses: [done, done] }, "0/2 Completed 0"],
  [{ phase: "Pending", initContainerStatuses: [running] }, "0/2 Init:0/1 0"],
  [{ phase: "Pending", initContainerStatuses: [waiting("ErrImagePull")] }, "0/2 Init:ErrImagePull 3"],
])("sums up a Pod (%#)", (status, expected) => {
  const pod = { spec: { initContainers: [{}], containers: [{}, {}] }, status };
  expect(`${podReady(pod)} ${podStatus(pod)} ${podRestarts(pod)}`).toBe(expected);
});

function cells(kind, object, stale = false) {
  const metadata = { name: "a", creationTimestamp: "1970-01-01T00:00:00Z" };
  return asTable(kind, null, 5000).item({ member: "m", stale, json: JSON.stringify({ metadata, ...object }) })
    .cells;
}

test("a table marks stale rows, and carries no terminal escapes", () => {
  const pod = {
    spec: { containers: [{ image: "\u001b[2Jshop:1" }] },
    status: { phase: "Run\u0007ning", podIP: {} },
  };
  expect(cells(PODS, pod, true).join(" ")).toBe("m(stale) a 0/1 Running 0 5s <none> <none> shop:1");
});

test.each([
  [
    SERVICES,
    { spec: { type: "NodePort", ports: [{ port: 80, nodePort: 30080 }], selector: { a: "b" } } },
    "NodePort <none> <none> 80:30080/TCP 5s a=b",
  ],
  [
    NODES,
    { spec: { unschedulable: true }, status: { conditions: [{ type: "Ready", status: "Unknown" }] } },
    "NotReady,SchedulingDisabled <none> <none> 5s <none> <none> <none>",
  ],
  [
    { apiVersion: "x.io/v1", kind: "Widget" },
    { apiVersion: "x.io/v2", status: { conditions: [{ type: "Ready", status: "False" }] } },
    "NotReady 5s x.io/v2 <none>",
  ],
])("has columns for a $kind", (kind, object, expected) => {
  expect(cells(kind, object).slice(2).join(" ")).toBe(expected);
});

test("an object cannot claim another member, or to be stale", () => {
  const annotations = { "fleetward.dev/member": "other", "fleetward.dev/stale": "true" };
  const row = { member: "m", stale: false, json: JSON.stringify({ metadata: { annotations } }) };
  expect(asObjects(PODS, "v1").item(row)).toEqual({
    metadata: { annotations: { "fleetward.dev/member": "m" } },
  });
});
