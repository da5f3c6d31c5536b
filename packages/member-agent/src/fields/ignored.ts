import { cloneJson, sameJson, setField, valueAt, type JsonRecord } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { locate, type Hop } from "./locate.ts";
import { ownEntry, setOf, without } from "./ownership.ts";

export interface Shaped {
  manifest: KubeObject;
  /** Whether it holds live values, and so may be applied only to the version that they came from. */
  copied: boolean;
}

function put({ container, step }: Hop, value: unknown): void {
  setField(container, step, value);
}

/** The path to the highest node that holds nothing but this field. */
function branchOf(hops: readonly Hop[]): Hop[] {
  const fork = hops.findLastIndex(({ container, step }) =>
    Object.entries(container).some(([key, value]) => key !== step && value !== undefined),
  );
  return hops.slice(0, fork + 1);
}

/**
 * The manifest whose apply leaves the fields at these pointers as they are. A field is left out, unless the
 * server would then delete it: where the agent still owns it, or it is part of an atomic value.
 */
export function leaveAlone(marked: KubeObject, live: KubeObject, pointers: readonly string[]): Shaped {
  const manifest = pointers.length > 0 ? cloneJson(marked) : marked;
  const owned = ownEntry(live)?.fieldsV1;
  const spots = pointers.flatMap((pointer) => locate(manifest, live, pointer) ?? []);
  let copied = false;
  for (const { hops, live: value, atomic } of spots) {
    const branch = branchOf(hops);
    const isOwned = valueAt(owned, ...branch.map(({ field }) => field)) !== undefined;
    const copies = atomic || (isOwned && value !== undefined);
    const hop = (copies ? hops : branch).at(-1);
    if (hop) put(hop, copies ? cloneJson(value) : undefined);
    copied ||= copies;
  }
  // The gaps in lists are closed last, since each pointer counts the manifest's own items.
  for (const { container } of spots.flatMap(({ hops }) => hops)) {
    if (Array.isArray(container))
      container.splice(0, container.length, ...container.filter((item) => item !== undefined));
  }
  return { manifest, copied };
}

/** What the agent should own of a live object, if at present it owns an ignored field too. */
export function ownershipWithout(
  marked: KubeObject,
  live: KubeObject,
  pointers: readonly string[],
): JsonRecord | undefined {
  const owned = ownEntry(live)?.fieldsV1 ?? {};
  const rest = pointers
    .flatMap((pointer) => locate(marked, live, pointer) ?? [])
    .filter(({ atomic }) => !atomic)
    .reduce((fields, { hops }) => without(fields, setOf(hops.map(({ field }) => field))), owned);
  return sameJson(rest, owned) ? undefined : rest;
}
