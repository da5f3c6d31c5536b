import { ANNOTATION, LABEL } from "../api/names.ts";
import type { KubeObject } from "../kube/resource.ts";

/**
 * `parts` and `head` are object keys. The digest does not cover Secrets' values, so a pack can change while
 * its digest stays: open it again whenever the head or any part changes.
 */
export type EnvelopeRole =
  | { role: "whole" }
  | { role: "head"; digest: string; parts: string[] }
  | { role: "part"; digest: string; head: string };

const PART = /^(ConfigMap|Secret)\/(([-a-z\d]+)\.(?:part|secret)-\d+)$/;

/** What an object is to the envelope format, going by its metadata. Undefined if it is no envelope. */
export function envelopeRole({ apiVersion, kind, metadata }: KubeObject): EnvelopeRole | undefined {
  if (apiVersion !== "v1" || (kind !== "ConfigMap" && kind !== "Secret")) return undefined;
  if (metadata.labels?.[LABEL.envelope] !== "true") return undefined;
  const namespace = metadata.namespace ?? "";
  const digest = metadata.annotations?.[ANNOTATION.packDigest] ?? "";
  const head = metadata.annotations?.[ANNOTATION.packHead];
  if (head !== undefined) return { role: "part", digest, head: `/ConfigMap/${namespace}/${head}` };
  const listed = metadata.annotations?.[ANNOTATION.packParts];
  if (listed === undefined) return { role: "whole" };
  // Passing over a garbled name is safe: the digest covers the list, so the pack will not open.
  const parts = [...new Set(listed.split(","))].flatMap((entry) => {
    const match = PART.exec(entry);
    return match?.[3] === metadata.name ? [`/${match[1]}/${namespace}/${match[2]}`] : [];
  });
  return { role: "head", digest, parts };
}
