import { expect, test } from "vitest";
import { reachMarks, reachOf, scopeFor } from "./reach.ts";

const object = (apiVersion, kind, namespace?) => ({ apiVersion, kind, metadata: { name: "a", namespace } });
const envelope = (fields, metadata = {}) => ({ ...object("v1", "ConfigMap"), metadata, ...fields });
const text = (value) => envelope({ data: { a: value } });

test.each([
  ["YAML", text("kind: Job\r\n---\r\nkind : 'Service'\r\nkind: Job"), ["Job.batch", "Service"]],
  ["JSON", text('{"kind":"Deployment"}'), ["Deployment.apps"]],
  ["a kind that is not ordinary", text("kind: Widget"), ["*"]],
  ["no kind", text("a: b"), []],
  ["binary data", envelope({ data: { a: "kind: Job" }, binaryData: { b: "" } }), ["*"]],
  ["a Secret", { ...text("kind: Job"), kind: "Secret" }, ["*"]],
  ["a pack with no marks", envelope({}, { annotations: { "fleetward.dev/pack-digest": "1" } }), ["*"]],
  [
    "a list",
    envelope({}, { annotations: { "fleetward.dev/kinds": "Pod, Job.batch" } }),
    ["Pod", "Job.batch"],
  ],
  ["the label", envelope({}, reachMarks("cluster", [])), "cluster"],
])("the reach of an envelope with %s", (_name, source, expected) => {
  expect(reachOf(source)).toEqual(expected);
});

test.each([
  ["shop", object("apps/v1", "Deployment"), "namespace"],
  [undefined, object("apps/v1", "Deployment"), "namespace"],
  ["shop", object("apps/v1", "Deployment", "shop"), "namespace"],
  ["shop", object("gateway.networking.k8s.io/v1", "HTTPRoute", "shop"), "namespace"],
  ["shop", object("example.com/v1", "Widget"), "cluster"],
  ["shop", object("apps/v1", "Deployment", "bank"), "cluster"],
  [undefined, object("apps/v1", "Deployment", "bank"), "cluster"],
  ["kube-system", object("apps/v1", "DaemonSet"), "cluster"],
  ["shop", object("rbac.authorization.k8s.io/v1", "Role", "shop"), "cluster"],
  ["shop", object("storage.k8s.io/v1", "StorageClass", "shop"), "cluster"],
  ["shop", object("v1", "Namespace"), "cluster"],
])("a pack in %s of %j has the scope %s", (home, content, expected) => {
  expect(scopeFor(home, [object("v1", "Service"), content])).toBe(expected);
});
