import { digestText } from "@fleetward/shared/data/digest";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { isSelectable } from "./eligibility.ts";
import { toManifest, type Manifest } from "./manifest-set.ts";
import { strip } from "./strip.ts";

/** What is held of a selected object. */
export interface Content {
  manifest: Manifest;
  /** Stands for the object in a placement's `status.inputs`. The UID keeps it from giving a Secret away. */
  input: string;
}

/** A hub object as the agent holds it: enough to select by, and its content only while a placement wants it. */
export interface Source extends KubeObject {
  selectable: boolean;
  content?: Content | undefined;
}

/** Reduces a hub object. `wanted` is asked about the reduced form. */
export function toSource(object: KubeObject, wanted: (source: Source) => boolean): Source {
  const {
    name,
    namespace,
    uid,
    resourceVersion,
    labels,
    deletionTimestamp,
    creationTimestamp = "",
  } = object.metadata;
  const selectable = !deletionTimestamp && isSelectable(object);
  const metadata = {
    name,
    namespace,
    uid,
    resourceVersion,
    deletionTimestamp,
    labels: selectable ? labels : undefined,
  };
  const source: Source = { apiVersion: object.apiVersion, kind: object.kind, metadata, selectable };
  if (!selectable || !wanted(source)) return source;
  const manifest = toManifest(strip(object), Date.parse(creationTimestamp));
  return { ...source, content: { manifest, input: digestText(`${uid}${manifest.digest}`) } };
}
