import { isChart } from "@fleetward/shared/api/chart";
import { digestText, SetDigest } from "@fleetward/shared/data/digest";
import { canonicalJson, parseJson } from "@fleetward/shared/data/json";
import { HOOK_ANNOTATION, hookOf } from "@fleetward/shared/kinds/helm-hooks";
import { rulesFor, stageOf } from "@fleetward/shared/kinds/index";
import { claimsOf } from "@fleetward/shared/kinds/volumes";
import { WAVE_ANNOTATIONS, waveAnnotation } from "@fleetward/shared/kinds/waves";
import { kindKey, kindOfKey, objectKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { DEPENDENCY } from "@fleetward/shared/link/protocol";
import { PlacedKinds } from "./placed-kinds.ts";

/** An object ready to send. It is held as text, which is smaller than the parsed form and is what a link needs. */
export interface Manifest {
  readonly key: string;
  readonly digest: string;
  readonly json: string;
  /** When its source was created on the hub. */
  readonly created: number;
  /** The key of its envelope or Chart, or `DEPENDENCY`. An object that was itself selected has none. */
  readonly origin?: string | undefined;
  /** Set if the object has a say in the order of applying. */
  readonly order?: "hook" | "wave" | undefined;
  /** Only a selection's own manifests have one. */
  readonly outline?: Outline | undefined;
  /** Only on a dependency that one Chart alone needs: members for which that Chart has the object get its own. */
  readonly yieldsTo?: string | undefined;
  /** Only on a Chart's recipe: the members for which it has something of their own. */
  readonly knows?: readonly string[] | undefined;
  /** Only on a chart's object in a selection: one member's version of it, before the rest of its Overrides. */
  readonly on?: ((member: string) => Manifest | "absent" | "unknown") | undefined;
}

/** What is asked of all of a placement's objects at once, when parsing each would take too long. */
interface Outline extends KubeObject {
  claims: string[];
}

export { DEPENDENCY };

/** Object keys in the order in which a member applies them. */
export function inStageOrder(keys: Iterable<string>): string[] {
  const stages = Map.groupBy(keys, (key) => stageOf(kindOfKey(key)));
  return [...stages].sort(([a], [b]) => a - b).flatMap(([, staged]) => staged);
}

export function toManifest(object: KubeObject, created: number): Manifest {
  const json = canonicalJson(object);
  // A Job or Pod that has run and gone runs again when its digest changes, and a finalizer is no reason for that.
  const { finalizers, ...metadata } = object.metadata;
  const counted =
    finalizers && rulesFor(kindKey(object)).finished ? canonicalJson({ ...object, metadata }) : json;
  return { key: objectKey(object), digest: digestText(counted), json, created, order: orderOf(object) };
}

function orderOf(object: KubeObject): Manifest["order"] {
  if (hookOf(object)) return "hook";
  return waveAnnotation(object) === undefined ? undefined : "wave";
}

/** Completes a manifest that an earlier version stored, which noted no `order`. */
export function withOrder(manifest: Manifest): Manifest {
  const mayLack =
    !manifest.order && [HOOK_ANNOTATION, ...WAVE_ANNOTATIONS].some((name) => manifest.json.includes(name));
  return mayLack ? { ...manifest, order: orderOf(objectOf(manifest)) } : manifest;
}

export function objectOf({ json }: Manifest): KubeObject {
  return parseJson(json) as KubeObject;
}

export function toOutlinedManifest(object: KubeObject, created: number): Manifest {
  const { apiVersion, kind } = object;
  const { name, namespace, labels } = object.metadata;
  const outline = { apiVersion, kind, metadata: { name, namespace, labels }, claims: claimsOf(object) };
  return { ...toManifest(object, created), outline };
}

/** `vanished` says that the object was missing from a list, and its deletion was not seen. */
export type SetListener = (key: string, vanished: boolean) => void;

/** Objects by key, to read. */
export type Manifests = Pick<ManifestSet, "get" | "keys" | "values">;

/** The objects that a member should run. A change costs the same however many there are. */
export class ManifestSet {
  /** When an object was last added. Members record it with each object that is new to them. */
  lastAddedAt: number;
  /** Gives the time for `lastAddedAt`. A set that is rendered from this one takes it over. */
  readonly now: () => number;
  readonly listeners = new Set<SetListener>();
  /** Told when a change is complete. */
  readonly whenWhole = new Set<() => void>();
  readonly kinds = new PlacedKinds();
  /** The keys of the recipes among the manifests. While there are any, the set is not fit to send as it is. */
  readonly charts = new Set<string>();
  /** The keys of the hooks, and of the objects that name a wave. */
  readonly ordered = new Set<string>();
  /** Rises with each change. */
  version = 0;
  readonly #manifests = new Map<string, Manifest>();
  readonly #sum = new SetDigest();
  #digest: string | undefined;
  #isWhole = true;

  /** A revision's set needs no `now`: its objects are dated when they are sent. */
  constructor(now: () => number = () => 0) {
    this.now = now;
    this.lastAddedAt = now();
  }

  /**
   * False from `beginChange` to `endChange`. The set is then part old and part new, and an object that it lacks may be
   * yet to come, so nothing may be sent, removed or reported from it.
   */
  get isWhole(): boolean {
    return this.#isWhole;
  }

  beginChange(): void {
    this.#isWhole = false;
  }

  endChange(): void {
    this.#isWhole = true;
    for (const listener of this.whenWhole) listener();
  }

  get size(): number {
    return this.#manifests.size;
  }

  get digest(): string {
    return (this.#digest ??= this.#sum.toString());
  }

  get(key: string): Manifest | undefined {
    return this.#manifests.get(key);
  }

  keys(): MapIterator<string> {
    return this.#manifests.keys();
  }

  values(): MapIterator<Manifest> {
    return this.#manifests.values();
  }

  set(key: string, manifest: Manifest | undefined, vanished = false): void {
    const before = this.#manifests.get(key);
    if (manifest) this.#manifests.set(key, manifest);
    else this.#manifests.delete(key);
    if (isChart(key)) this.charts[manifest ? "add" : "delete"](key);
    if (
      before?.digest === manifest?.digest &&
      before?.created === manifest?.created &&
      before?.origin === manifest?.origin &&
      before?.yieldsTo === manifest?.yieldsTo
    )
      return;
    if (!before) this.lastAddedAt = Math.max(this.now(), this.lastAddedAt);
    if (manifest?.order) this.ordered.add(key);
    else this.ordered.delete(key);
    this.version++;
    this.kinds.set(key, manifest?.json);
    this.#sum.replace(before?.digest, manifest?.digest);
    this.#digest = undefined;
    this.touch(key, vanished);
  }

  /** Has the listeners look at an object again. */
  touch(key: string, vanished = false): void {
    for (const listener of this.listeners) listener(key, vanished);
  }
}
