import { cloneJson, type JsonRecord } from "../data/json.ts";
import { kindKey } from "../kube/object-key.ts";
import type { KubeObject } from "../kube/resource.ts";
import { rulesFor } from "./index.ts";

export function make(type: string, body: JsonRecord, metadata: object = {}): KubeObject {
  const [apiVersion = "", kind = ""] = type.split(" ");
  return { apiVersion, kind, ...body, metadata: { name: "x", ...metadata } };
}

export function stripped(type: string, body: JsonRecord, metadata: object = {}): KubeObject {
  const source = make(type, body, metadata);
  const copy = cloneJson(source);
  rulesFor(kindKey(source)).strip?.(copy, source);
  return copy;
}

/** A manager of fields, each given as steps separated by spaces. */
export function by(manager: string, operation: string, ...paths: string[]): object {
  const fieldsV1: JsonRecord = {};
  for (const path of paths) {
    let node = fieldsV1;
    for (const step of path.split(" "))
      node = (node[`${step.startsWith("{") ? "k" : "f"}:${step}`] ??= {}) as JsonRecord;
  }
  return { manager, operation, fieldsV1 };
}
export const created = (...paths: string[]): object => ({
  managedFields: [by("kubectl-create", "Update", ...paths)],
});
export const applied = (...paths: string[]): object => ({
  managedFields: [by("kubectl", "Apply", ...paths)],
});
export const lastApplied = (manifest: object): object => ({
  annotations: { "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify(manifest) },
});
