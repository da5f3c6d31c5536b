import type { Override } from "@fleetward/shared/api/override";
import { parseJson } from "@fleetward/shared/data/json";
import type { Steps } from "@fleetward/shared/runtime/slices";
import { ManifestSet, withOrder, type Manifest } from "../objects/manifest-set.ts";

const NEWLINE = 0x0a;

/** A placement's objects and overrides at one moment. It never changes. */
export interface Revision {
  id: string;
  /** When it was first made. */
  created: number;
  /** Whether replicas were divided, in which case the counts in its manifests are not to be relied on. */
  divided: boolean;
  manifests: ManifestSet;
  overrides: Override[];
}

type Stored = Omit<Revision, "id" | "manifests"> & { manifests: Manifest[] };

export function* toSet(manifests: readonly Manifest[]): Steps<ManifestSet> {
  const set = new ManifestSet();
  for (const manifest of manifests) {
    set.set(manifest.key, withOrder(manifest));
    yield;
  }
  return set;
}

/** One JSON value with each manifest on a line of its own, so that it can be read a line at a time. */
export function* encodeRevision({ created, divided, manifests, overrides }: Revision): Steps<Buffer> {
  const lines = [
    Buffer.from(`${JSON.stringify({ created, divided, overrides }).slice(0, -1)},"manifests":[`),
  ];
  for (const manifest of manifests.values()) {
    const json = JSON.stringify({ ...manifest, outline: undefined });
    lines.push(Buffer.from(`\n${lines.length > 1 ? "," : " "}${json}`));
    yield;
  }
  return Buffer.concat([...lines, Buffer.from("\n]}")]);
}

/** Earlier versions stored the same value on one line. */
export function* decodeRevision(id: string, bytes: Buffer): Steps<Revision> {
  let start = bytes.indexOf(NEWLINE);
  const stored = parseJson(start < 0 ? bytes.toString() : `${bytes.toString("utf8", 0, start)}]}`) as Stored;
  for (let end; start >= 0 && (end = bytes.indexOf(NEWLINE, start + 1)) >= 0; start = end) {
    stored.manifests.push(JSON.parse(bytes.toString("utf8", start + 2, end)) as Manifest);
    yield;
  }
  return { ...stored, id, manifests: yield* toSet(stored.manifests) };
}
