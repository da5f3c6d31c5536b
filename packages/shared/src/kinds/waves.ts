import { ANNOTATION } from "../api/names.ts";
import type { KubeObject } from "../kube/resource.ts";

export const WAVE_ANNOTATIONS = [ANNOTATION.wave, "argocd.argoproj.io/sync-wave"];
const WHOLE_NUMBER = /^\s*[-+]?\d{1,9}\s*$/;

/** The annotation that gives an object's wave, if it has one. */
export function waveAnnotation({ metadata: { annotations } }: KubeObject): string | undefined {
  return annotations && WAVE_ANNOTATIONS.find((name) => name in annotations);
}

/** Undefined if the annotation is not a whole number. */
export function waveOf(object: KubeObject): number | undefined {
  const name = waveAnnotation(object);
  if (!name) return 0;
  const text: unknown = object.metadata.annotations?.[name];
  return typeof text === "string" && WHOLE_NUMBER.test(text) ? Number(text) || 0 : undefined;
}
