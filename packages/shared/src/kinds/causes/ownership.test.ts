import { expect, test } from "vitest";
import { currentPods, selectorOf } from "./ownership.ts";

function object(kind: string, name: string, owner = "", metadata = {}, fields = {}) {
  const ownerReferences = [{ apiVersion: "apps/v1", kind: "Any", name: owner, uid: owner, controller: true }];
  return {
    apiVersion: "apps/v1",
    kind,
    metadata: { name, uid: name, ownerReferences, ...metadata },
    ...fields,
  };
}

const revision = (number: string) => ({ annotations: { "deployment.kubernetes.io/revision": number } });
const hash = (value: string) => ({ labels: { "controller-revision-hash": value } });
const status = { currentRevision: "old", updateRevision: "new" };
const updating = (kind: string, updateStrategy: object) =>
  object(kind, "web", "", {}, { spec: { updateStrategy }, status });
const history = [
  object("ReplicaSet", "stranger", "other", revision("2")),
  object("ReplicaSet", "old", "web", revision("1")),
  object("ReplicaSet", "new", "web", revision("2")),
  object("ControllerRevision", "r1", "web", hash("old"), { revision: 1 }),
  object("ControllerRevision", "r2", "web", hash("new"), { revision: 2 }),
  object("ControllerRevision", "r3", "other", hash("old"), { revision: 3 }),
];
const pods = [
  ...["old", "new", "stranger"].map((owner) => object("Pod", `of-${owner}`, owner)),
  object("Pod", "web-0", "web", hash("old")),
  object("Pod", "web-1", "web", hash("old")),
  object("Pod", "web-2", "web", hash("new")),
  object("Pod", "web-3", "web", { ...hash("new"), deletionTimestamp: "2030-01-01T00:00:00Z" }),
  object("Pod", "other-2", "other", hash("new")),
];

test.each([
  [object("Deployment", "web", "", revision("2")), ["of-new"]],
  [object("Deployment", "web", "", revision("3")), []],
  [updating("StatefulSet", { type: "RollingUpdate" }), ["web-2"]],
  [updating("StatefulSet", { type: "RollingUpdate", rollingUpdate: { partition: 1 } }), ["web-0", "web-2"]],
  [updating("StatefulSet", { type: "OnDelete" }), ["web-0", "web-1", "web-2"]],
  [updating("DaemonSet", { type: "RollingUpdate" }), ["web-2"]],
  [object("Job", "other"), ["other-2"]],
])("a workload is judged by its own pods of the current revision (%#)", (workload, names) => {
  expect(currentPods(workload, history, pods).map(({ metadata }) => metadata.name)).toEqual(names);
});

test.each([
  ["ReplicationController", { app: "web" }, "app=web"],
  [
    "Deployment",
    { matchLabels: { a: "1" }, matchExpressions: [{ key: "b", operator: "NotIn", values: ["1", "2"] }] },
    "a=1,b notin (1,2)",
  ],
  [
    "Job",
    {
      matchExpressions: [
        { key: "a", operator: "Exists" },
        { key: "b", operator: "DoesNotExist" },
      ],
    },
    "a,!b",
  ],
])("the selector of a %s", (kind, selector, text) => {
  expect(selectorOf(object(kind, "web", "", {}, { spec: { selector } }))).toBe(text);
});
