import { isRecord, recordAt, recordsAt, stringAt, valueAt } from "@fleetward/shared/data/json";
import { LAST_APPLIED } from "@fleetward/shared/kinds/authorship";
import type { KubeObject } from "@fleetward/shared/kube/resource";

/** The fields that are indexed. Any other is matched by reading each object. */
export const INDEXED_FIELDS = [
  ["status", "phase"],
  ["spec", "nodeName"],
];
const CONTAINER_LISTS = new Set(["containers", "initContainers", "ephemeralContainers"]);
const MAX_IMAGES = 200;
const MAX_TEXT = 1024;

/** An object as it is stored. */
export interface Entry {
  namespace: string;
  name: string;
  version: string;
  json: string;
  bytes: number;
  /** One on each line. */
  images: string;
  /** A JSON object of strings. */
  labels: string;
  /** A JSON list of the values of `INDEXED_FIELDS`. */
  fields: string;
}

/** Whether text comes back from SQLite as it went in, and is short enough for a key. */
export function isStorable(text: string): boolean {
  return text.length <= MAX_TEXT && text.isWellFormed() && !text.includes("\0");
}

export function fieldValue(object: unknown, path: string[]): string {
  const value = valueAt(object, ...path);
  if (typeof value === "string") return value;
  return value === undefined || value === null || isRecord(value) || Array.isArray(value)
    ? ""
    : JSON.stringify(value);
}

/** Looks at every depth, so that the pod templates of custom resources count too. */
export function collectImages(value: unknown, images: Set<string>): void {
  if (Array.isArray(value)) for (const item of value) collectImages(item, images);
  if (!isRecord(value)) return;
  for (const key in value) {
    if (!CONTAINER_LISTS.has(key)) collectImages(value[key], images);
    else
      for (const { image } of recordsAt(value, key))
        if (typeof image === "string" && image && isStorable(image) && !image.includes("\n"))
          images.add(image);
  }
}

/** Members leave these out already, but the hub does not rely on them. */
function dropPrivateParts(object: KubeObject): void {
  delete recordAt(object, "metadata")?.managedFields;
  if (object.kind !== "Secret" || object.apiVersion.includes("/")) return;
  delete object.data;
  delete object.stringData;
  delete recordAt(object, "metadata", "annotations")?.[LAST_APPLIED];
}

/** Takes the object over. Gives undefined for one whose name cannot be stored. */
export function toEntry(object: KubeObject): Entry | undefined {
  const metadata = (field: string): string => stringAt(object, "metadata", field) ?? "";
  const [namespace, name] = [metadata("namespace"), metadata("name")];
  const version = `${object.apiVersion} ${metadata("uid")}:${metadata("resourceVersion")}`;
  if (![namespace, name, version].every(isStorable)) return undefined;
  dropPrivateParts(object);
  const images = new Set<string>();
  collectImages(object.spec, images);
  const labels = Object.entries(recordAt(object, "metadata", "labels") ?? {});
  const json = JSON.stringify(object);
  return {
    namespace,
    name,
    version,
    json,
    bytes: Buffer.byteLength(json),
    images: [...images].slice(0, MAX_IMAGES).join("\n"),
    labels: JSON.stringify(Object.fromEntries(labels.filter(([, value]) => typeof value === "string"))),
    fields: JSON.stringify(INDEXED_FIELDS.map((path) => fieldValue(object, path))),
  };
}

export function imagesOf({ images }: Pick<Entry, "images">): string[] {
  return images ? images.split("\n") : [];
}
