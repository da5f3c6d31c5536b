import { recordAt, stringAt } from "@fleetward/shared/data/json";
import { openEnvelope } from "@fleetward/shared/envelope/open";
import { reachesKind, reachOf, type Reach } from "@fleetward/shared/envelope/reach";
import { UserError } from "@fleetward/shared/errors";
import { idleHook } from "@fleetward/shared/kinds/helm-hooks";
import { rulesFor } from "@fleetward/shared/kinds/index";
import type { Catalog } from "@fleetward/shared/kube/discovery";
import { kindKey, objectKey, parseObjectKey } from "@fleetward/shared/kube/object-key";
import { CRDS, encodeSecretData, type KubeObject } from "@fleetward/shared/kube/resource";
import { MIB } from "@fleetward/shared/manifests/limits";
import type { Steps } from "@fleetward/shared/runtime/slices";
import { toOutlinedManifest, type Manifest } from "./manifest-set.ts";
import { definedKind } from "./placed-kinds.ts";
import { strip } from "./strip.ts";

export interface Size {
  bytes: number;
  objects: number;
}

/** For all of one placement's envelopes and packs. It takes two packs of full size, so that one can replace another. */
export const MAX_UNPACKED: Size = { bytes: 160 * MIB, objects: 50_000 };

export function fits(size: Size, room: Size): boolean {
  return size.bytes <= room.bytes && size.objects <= room.objects;
}

export class NoRoom extends UserError {
  readonly size: Size;

  constructor(size: Size) {
    super("the placement's other envelopes and packs leave no room for it");
    this.size = size;
  }
}

export interface Unpacked {
  size: Size;
  manifests: Map<string, Manifest>;
  /** The keys of the Helm hooks that are never run, which are left out. */
  idleHooks: Set<string>;
  /** The hub objects, in the envelope's own namespace, that its contents refer to. */
  needs: string[];
  /** The contents that could refer to such objects. */
  referrers: Manifest[];
  /** By `kind/name`, the written namespace of contents whose kind's scope is not known. Their keys may change when it is. */
  unsure: Map<string, string | undefined>;
}

/** A member stores `stringData` as `data`, so that is the form to own and to compare. */
export function withoutStringData(object: KubeObject): KubeObject {
  const text = kindKey(object) === "/Secret" && recordAt(object, "stringData");
  if (!text || !Object.values(text).every((value) => typeof value === "string")) return object;
  return {
    ...object,
    stringData: undefined,
    data: { ...recordAt(object, "data"), ...encodeSecretData(text as Record<string, string>) },
  };
}

/** Opens an envelope, or a pack's head and parts, and gives the contents their namespaces. Throws if it cannot. */
export function* unpack(
  envelopes: [KubeObject, ...KubeObject[]],
  forTenant: boolean,
  catalog: Catalog,
  room: Size,
): Steps<Unpacked> {
  const [first] = envelopes;
  const homes: Homes = {
    origin: objectKey(first),
    reach: reachOf(first),
    namespace: first.metadata.namespace,
    isNamespaced: (kind) => catalog.preferred(kind)?.namespaced,
    guessesNamespaced: forTenant,
  };
  return yield* takeIn(yield* openEnvelope(envelopes), homes, room);
}

/** Where the contents of an envelope or chart come from, and where they go. */
interface Homes {
  origin: string;
  reach: Reach;
  /** For the objects that name none. */
  namespace: string | undefined;
  isNamespaced: (kind: string) => boolean | undefined;
  /** Whether a kind of unknown scope is taken to be namespaced. */
  guessesNamespaced: boolean;
}

/** Makes manifests of the contents. Throws if there is no room for them. */
export function* takeIn(objects: readonly KubeObject[], homes: Homes, room: Size): Steps<Unpacked> {
  const { origin, reach } = homes;
  const home = parseObjectKey(origin).namespace;
  const declared = new Map<string, boolean>();
  for (const crd of objects.filter((object) => kindKey(object) === kindKey(CRDS)))
    declared.set(definedKind(crd), stringAt(crd, "spec", "scope") === "Namespaced");
  const size = { bytes: 0, objects: objects.length };
  const result: Unpacked = {
    size,
    manifests: new Map(),
    idleHooks: new Set(),
    needs: [],
    referrers: [],
    unsure: new Map(),
  };
  for (const written of objects) {
    yield;
    const kind = kindKey(written);
    const namespaced = declared.get(kind) ?? homes.isNamespaced(kind);
    if (namespaced === undefined)
      result.unsure.set(`${kind}/${written.metadata.name}`, written.metadata.namespace);
    const fallback = (namespaced ?? homes.guessesNamespaced) ? homes.namespace : undefined;
    const namespace = namespaced === false ? undefined : written.metadata.namespace || fallback;
    const object = strip({ ...withoutStringData(written), metadata: { ...written.metadata, namespace } });
    if (idleHook(object)) {
      size.bytes += objectKey(object).length;
      result.idleHooks.add(objectKey(object));
      continue;
    }
    const manifest = { ...toOutlinedManifest(object, 0), origin };
    size.bytes += manifest.json.length;
    // The rest is only measured, so that it is known when to try again.
    if (!fits(size, room)) continue;
    result.manifests.set(manifest.key, manifest);
    const { needs } = rulesFor(kind);
    if (!needs || namespace !== home || !reachesKind(reach, kind)) continue;
    result.referrers.push(manifest);
    result.needs.push(...needs(object));
  }
  if (!fits(size, room)) throw new NoRoom(size);
  result.needs = result.needs.filter((key) => !result.manifests.has(key));
  return result;
}
