// When the hub's live objects become a revision, and which revisions are needed afterwards.
import type { Problem } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import type { Override } from "@fleetward/shared/api/override";
import { selectsPlacements } from "@fleetward/shared/api/override-scope";
import { digestJson, SetDigest } from "@fleetward/shared/data/digest";
import { sortedBy } from "@fleetward/shared/data/order";
import { LAST_APPLIED } from "@fleetward/shared/kinds/authorship";
import { nameKey } from "@fleetward/shared/kube/resource";
import type { Steps } from "@fleetward/shared/runtime/slices";
import { isFromChart } from "../charts/recipe.ts";
import { deleteCount, replicaPath, type HubKinds } from "../objects/scalable.ts";
import { objectOf, type Manifest, type ManifestSet } from "../objects/manifest-set.ts";
import { lostNulls } from "../render/overrides/lost-nulls.ts";
import { REVISIONS_KEPT, type RolloutRecord } from "./record.ts";
import { toSet, type Revision } from "./revision.ts";
import { contentOf } from "./value-log.ts";

/** Changes make one revision until they pause for `stillMs`, or have gone on for `longestMs`. */
const BURST = { stillMs: 1500, longestMs: 60_000 };
/** With one of these, some of the placement's objects may be unknown, and a revision would lack them. */
const INCOMPLETE: string[] = [
  REASON.sourceUnavailable,
  REASON.invalidEnvelope,
  REASON.packIncomplete,
  REASON.chartFailed,
  REASON.pending,
  REASON.templatesUndecided,
];

/** The times of the first and the last of the changes that will make one revision. */
export interface Burst {
  first: number;
  last: number;
}

export function burstEnd({ first, last }: Burst): number {
  return Math.min(last + BURST.stillMs, first + BURST.longestMs);
}

export function isIncomplete(problems: readonly Problem[]): boolean {
  return problems.some(({ reason }) => INCOMPLETE.includes(reason));
}

function digestWithout(manifest: Manifest, countPath: string[] | undefined): string {
  if (!countPath) return manifest.digest;
  const object = objectOf(manifest);
  deleteCount(object, countPath);
  return digestJson(object);
}

/** Equal for equal content. Scaling a divided workload changes shares, which are no part of a revision. */
export function* revisionId(
  manifests: ManifestSet,
  overrides: Override[],
  salt: string,
  dividedPath: (manifest: Manifest) => string[] | undefined,
): Steps<string> {
  const objects = new SetDigest();
  for (const manifest of manifests.values()) {
    // What a chart renders changes as members come and go. Its recipe counts instead.
    if (!isFromChart(manifest)) objects.replace(undefined, digestWithout(manifest, dividedPath(manifest)));
    yield;
  }
  const ordered = sortedBy(overrides, ({ metadata }) => nameKey(metadata));
  // That an override selects placements moves it in the order of applying. Which others it selects changes nothing here.
  const entries = ordered.map((one) => [
    nameKey(one.metadata),
    one.spec.entries,
    lostNulls(one),
    ...(selectsPlacements(one) ? ["selects"] : []),
  ]);
  return digestJson([salt, objects.toString(), entries]).slice(0, 20);
}

function essentials({ apiVersion, kind, metadata, spec }: Override): Override {
  const annotations = { [LAST_APPLIED]: metadata.annotations?.[LAST_APPLIED] ?? "{}" };
  return {
    apiVersion,
    kind,
    metadata: { name: metadata.name, namespace: metadata.namespace, annotations },
    spec,
  };
}

export function* makeRevision(
  live: { objects: readonly Manifest[]; overrides: readonly Override[]; divided: boolean },
  hubKinds: HubKinds,
  salt: string,
  now: number,
): Steps<Revision> {
  const [{ divided }, overrides] = [live, live.overrides.map(essentials)];
  const manifests = yield* toSet(live.objects);
  const dividedPath = (manifest: Manifest): string[] | undefined =>
    divided ? replicaPath(manifest, manifests, hubKinds) : undefined;
  const id = yield* revisionId(manifests, overrides, salt, dividedPath);
  return { id, created: now, divided, manifests, overrides };
}

function contentIds(revisions: readonly (string | undefined)[]): Set<string> {
  return new Set(revisions.flatMap((id) => (id ? contentOf(id) : [])));
}

/** The content that members run, may be given next, or take their shares from. */
export function revisionsInUse(
  record: RolloutRecord | undefined,
  pins: readonly (string | undefined)[],
): Set<string> {
  const forShares = record?.headStarts?.map(({ revision }) => revision) ?? [record?.source];
  const approved = record?.lastApproved?.map(({ revision }) => revision) ?? [];
  return contentIds([...pins, record?.target, record?.lastGood, ...approved, ...forShares]);
}

/** The content that stays stored. Undefined keeps all: a short history has dropped nothing, and the rest may be part of a restore. */
export function revisionsToKeep(
  { history }: RolloutRecord,
  inUse: readonly (string | undefined)[],
): Set<string> | undefined {
  return history.length < REVISIONS_KEPT ? undefined : contentIds([...history.map(({ id }) => id), ...inUse]);
}
