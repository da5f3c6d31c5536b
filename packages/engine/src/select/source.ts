import { isChart, type Chart } from "@fleetward/shared/api/chart";
import { LABEL } from "@fleetward/shared/api/names";
import { isDeeperThan } from "@fleetward/shared/data/depth";
import { digestJson, digestText } from "@fleetward/shared/data/digest";
import { isRecord } from "@fleetward/shared/data/json";
import { reachOf, type Reach } from "@fleetward/shared/envelope/reach";
import { envelopeRole } from "@fleetward/shared/envelope/role";
import { LAST_APPLIED, lastApplied } from "@fleetward/shared/kinds/authorship";
import { objectKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { MAX_DEPTH, TOO_DEEP } from "@fleetward/shared/manifests/limits";
import { lostNull } from "../render/overrides/lost-nulls.ts";
import { needsOf } from "../render/overrides/needs.ts";
import { describeBug } from "../render/overrides/refusal.ts";
import { isSelectable } from "./eligibility.ts";
import { toOutlinedManifest, type Manifest } from "../objects/manifest-set.ts";
import { strip } from "../objects/strip.ts";

type EnvelopeRole = NonNullable<ReturnType<typeof envelopeRole>>;

/** What is held of a selected object. */
export interface Content {
  manifest: Manifest;
  /** Stands for the object in a placement's `status.inputs`. The UID keeps it from giving a Secret away. */
  input: string;
  /** The keys of the objects that it refers to. */
  needs: string[];
  envelope: { role: EnvelopeRole; reach: Reach; object: KubeObject } | undefined;
  chart?: { reach: Reach; object: Chart };
  /** Whether only writers of ClusterPlacements may write it. */
  isClusterWide?: boolean;
  /** Why it cannot be sent. Its manifest is then empty. */
  refusal?: string;
}

/** A hub object as the agent holds it: enough to select by, and its content only while a placement wants it. */
export interface Source extends KubeObject {
  selectable: boolean;
  content?: Content | undefined;
}

/** Reduces a hub object. `wanted` is asked about the reduced form, even of one that no placement may send. */
export function toSource(object: KubeObject, wanted: (source: Source) => boolean): Source {
  const { name, namespace, uid, resourceVersion, deletionTimestamp } = object.metadata;
  const selectable = !deletionTimestamp && isSelectable(object);
  const labels = selectable ? object.metadata.labels : undefined;
  const metadata = { name, namespace, uid, resourceVersion, deletionTimestamp, labels };
  const source: Source = { apiVersion: object.apiVersion, kind: object.kind, metadata, selectable };
  if (deletionTimestamp || !wanted(source)) return source;
  return { ...source, content: contentOf(object) };
}

function contentOf(object: KubeObject): Content {
  // Neither the status nor the record of who wrote each field is sent.
  if (isDeeperThan({ ...object, status: undefined, metadata: undefined }, MAX_DEPTH))
    return refused(object, TOO_DEEP);
  try {
    return read(object);
  } catch (error) {
    // Thrown on, it would end the watch that every placement shares.
    return refused(object, describeBug(error));
  }
}

function refused(object: KubeObject, refusal: string): Content {
  const input = digestText(`${object.metadata.uid}${refusal}`);
  const manifest = { key: objectKey(object), digest: input, json: "", created: 0 };
  return { manifest, input, needs: [], envelope: undefined, refusal };
}

/** With the nulls that plain `kubectl apply` drops from its values, and without what is no part of its meaning. */
function asWritten(chart: Chart, { metadata }: KubeObject): Chart {
  const applied = lastApplied(chart, "spec", "values");
  const values =
    isRecord(applied) && lostNull(applied, chart.spec.values ?? {}) ? applied : chart.spec.values;
  const { name, namespace, labels } = metadata;
  return {
    ...chart,
    metadata: { name, namespace, labels, uid: chart.metadata.uid },
    spec: { ...chart.spec, values },
  };
}

function read(object: KubeObject): Content {
  const { name, namespace, uid, labels, creationTimestamp = "" } = object.metadata;
  const stripped = strip(object);
  const manifest = toOutlinedManifest(stripped, Date.parse(creationTimestamp));
  if (isChart(manifest.key)) {
    const chart = { reach: reachOf(object), object: asWritten(object as Chart, stripped) };
    const input = digestJson([uid, manifest.digest, chart.reach, chart.object.spec.values]);
    return { manifest, input, needs: [], envelope: undefined, chart };
  }
  const isClusterWide = labels?.[LABEL.clusterWide] === "true";
  const role = envelopeRole(object);
  const marks = role && { role, reach: reachOf(object) };
  const input = digestText(`${uid}${manifest.digest}${JSON.stringify(marks)}`);
  const needs = needsOf(stripped);
  if (!marks) return { manifest, input, needs, envelope: undefined, isClusterWide };
  const annotations = { ...object.metadata.annotations, [LAST_APPLIED]: "" };
  const envelope = { ...marks, object: { ...object, metadata: { name, namespace, labels, annotations } } };
  // An envelope is never sent, so its text is not held a second time.
  return { manifest: { ...manifest, json: "" }, input, needs, envelope, isClusterWide };
}
