import type { HandChange, UnlockRecord, UnlockRequest } from "@fleetward/shared/api/unlock";
import { ANNOTATION } from "@fleetward/shared/api/names";
import { isRecord, parseJson, valueAt } from "@fleetward/shared/data/json";
import { describeKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { DEPENDENCY } from "@fleetward/shared/link/protocol";
import type { Assignment, TrackedObject } from "../bindings/state.ts";
import { wasPlaced } from "../bindings/unlock.ts";
import { ownEntry } from "../fields/ownership.ts";
import type { LiveObjects } from "../objects/live-objects.ts";
import type { Observation } from "../objects/observation.ts";
import type { ObjectWriter } from "../objects/writer.ts";
import { fieldsByHand } from "./by-hand.ts";
import { changesIn, firstChanges } from "./changes.ts";

export interface ObjectAccess {
  live: LiveObjects;
  writer: ObjectWriter;
}

/** Whether an object is known to be as the agent applied it, with nothing added since this time. */
export function isUnchanged({ applied }: TrackedObject, ours: Observation, since: string): boolean {
  const isAsApplied = ours.signature === applied?.signature || ours.signature === applied?.watched;
  return isAsApplied && ours.writtenAt < Date.parse(since);
}

/** Reads an object in the API version in which the agent owns its fields. */
export async function readAsApplied(
  writer: ObjectWriter,
  { key, delivered }: Assignment,
): Promise<KubeObject | undefined> {
  const object = await writer.read(key);
  const apiVersion = object && (ownEntry(object)?.apiVersion ?? delivered?.manifest.apiVersion);
  return apiVersion && apiVersion !== object.apiVersion ? writer.read(key, apiVersion) : object;
}

function ignoredIn({ marks }: Observation): string[] {
  const paths = parseJson(marks.ignored ?? "[]");
  return Array.isArray(paths) ? paths.map(String) : [];
}

/** What has been changed on a placement's objects during one unlock. */
export class Ledger {
  readonly #access: ObjectAccess;
  /** By object. What an earlier run of the agent recorded stands until the object has been looked at. */
  readonly #changes: Map<string, HandChange[]>;
  /** By key, the version that was last looked at. */
  readonly #versions = new Map<string, string | undefined>();

  constructor(access: ObjectAccess, recorded: readonly HandChange[] = []) {
    this.#access = access;
    this.#changes = Map.groupBy(recorded, ({ object }) => object);
  }

  summary(): Pick<UnlockRecord, "changedObjects" | "changes" | "unlisted"> {
    const all = [...this.#changes.values()];
    const changes = firstChanges(all);
    const unlisted = all.reduce((sum, { length }) => sum + length, -changes.length);
    return {
      changedObjects: all.length,
      changes: changes.length > 0 ? changes : undefined,
      unlisted: unlisted || undefined,
    };
  }

  /** Looks at an object, unless that version has been seen. `afresh` does not trust the watch to be up to date. */
  async inspect(
    assignment: Assignment,
    tracked: TrackedObject,
    request: UnlockRequest,
    afresh: boolean,
  ): Promise<void> {
    const { key, receipt, delivered } = assignment;
    const [object, ours] = [describeKey(key), this.#access.live.get(key)];
    const version = ours && `${ours.metadata.resourceVersion} ${delivered?.digest}`;
    if (ours && !afresh && this.#versions.get(key) === version) return;
    if (ours && isUnchanged(tracked, ours, request.since)) return void this.#changes.delete(object);
    const hasRun = receipt !== undefined && receipt.state !== "Placed";
    if (!ours && (hasRun || !(wasPlaced(assignment, tracked) || this.#changes.has(object)))) return;
    const live = await readAsApplied(this.#access.writer, assignment);
    if (!live || live.metadata.deletionTimestamp)
      return void this.#changes.set(object, [{ object, action: "Deleted" }]);
    const changes = await this.#compare(assignment, tracked, request, live);
    if (changes.length > 0) this.#changes.set(object, changes);
    else this.#changes.delete(object);
    this.#versions.set(key, version);
  }

  async #compare(
    assignment: Assignment,
    tracked: TrackedObject,
    request: UnlockRequest,
    live: KubeObject,
  ): Promise<HandChange[]> {
    const { key, delivered, origin } = assignment;
    const { seen, applied, replaced } = tracked;
    const [object, byHand] = [describeKey(key), fieldsByHand(live, request)];
    const isReplaced = live.metadata.uid !== seen?.metadata.uid;
    const digest = applied?.marks.digest ?? seen?.marks.digest;
    const manifest = [delivered, replaced].find((one) => one && (one.digest === digest || !seen))?.manifest;
    // The hub may have sent a plain object since, while the one that is compared still comes from an envelope.
    const origins = [origin, replaced?.origin, ...(seen?.marks.placedBy.map((mark) => mark.origin) ?? [])];
    // Only with its own digest can the object be restored from the stored copy, or while the hub is away.
    if (
      applied &&
      !isReplaced &&
      isRecord(valueAt(byHand, "f:metadata", "f:annotations", `f:${ANNOTATION.digest}`))
    )
      this.#access.live.observe(await this.#access.writer.setMarks(live, applied.marks));
    const changes = changesIn({
      live,
      manifest,
      // Whoever creates an object owns all of it, down to the server's defaults.
      byHand: isReplaced ? {} : byHand,
      tolerated: [...(seen ? ignoredIn(seen) : []), ...(applied?.rewritten ?? [])],
      isPacked: origins.some((one) => one && one !== DEPENDENCY),
    });
    if (isReplaced) return [{ object, action: "Replaced" }, ...changes];
    if (manifest) return changes;
    // Without the manifest, what an earlier run recorded is all that tells of the hub's values and of removed fields.
    const earlier = new Map(this.#changes.get(object)?.map((change) => [change.path, change]));
    for (const change of changes) {
      const { action = change.action, from } = earlier.get(change.path) ?? {};
      earlier.set(change.path, { ...change, action: action === "Added" ? action : change.action, from });
    }
    return [...earlier.values()];
  }
}
