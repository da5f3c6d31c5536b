import { compareText } from "../data/order.ts";
import { kindOfKey, parseObjectKey } from "../kube/object-key.ts";
import type { KubeObject } from "../kube/resource.ts";
import { stageOf } from "./index.ts";

export const HOOK_ANNOTATION = "helm.sh/hook";
const EVENT = /^(pre|post)-(install|upgrade|rollback|delete)$/;
const INSTALLING = /-(install|upgrade)$/;

/** What an object's annotations say of it as a Helm hook. */
export interface Hook {
  events: string[];
  weight: number;
  deletePolicies: string[];
}

/** An envelope's contents have met no API server, so an annotation need not be a string. */
function wordsOf({ metadata }: KubeObject, annotation: string): string[] {
  const text: unknown = metadata.annotations?.[annotation];
  if (typeof text !== "string" && typeof text !== "number") return [];
  return `${text}`.split(",").flatMap((word) => word.trim().toLowerCase() || []);
}

/** Undefined unless the object is a hook for an event that members run. */
export function hookOf(object: KubeObject): Hook | undefined {
  const events = wordsOf(object, HOOK_ANNOTATION).filter((event) => EVENT.test(event));
  if (events.length === 0) return undefined;
  // Helm takes a weight that it cannot read for 0.
  const weight = wordsOf(object, "helm.sh/hook-weight").join();
  return {
    events,
    weight: /^[-+]?\d+$/.test(weight) ? Number(weight) : 0,
    deletePolicies: wordsOf(object, "helm.sh/hook-delete-policy"),
  };
}

export function runsOnChange({ events }: Hook): boolean {
  return events.some((event) => INSTALLING.test(event));
}

/** The events of a Helm hook that is never placed, such as a test. Helm 2's `crd-install` marks an ordinary object. */
export function idleHook(object: KubeObject): string | undefined {
  const events = wordsOf(object, HOOK_ANNOTATION);
  const isPlaced = events.some((event) => EVENT.test(event) || event === "crd-install");
  return events.length === 0 || isPlaced ? undefined : events.join();
}

/** Helm's order: by weight, then by name, and then by the order in which kinds are installed. */
export function compareHooks(a: { key: string; weight: number }, b: typeof a): number {
  return (
    a.weight - b.weight ||
    compareText(parseObjectKey(a.key).name, parseObjectKey(b.key).name) ||
    stageOf(kindOfKey(a.key)) - stageOf(kindOfKey(b.key)) ||
    compareText(a.key, b.key)
  );
}
