import { isChart } from "@fleetward/shared/api/chart";
import type { Problem } from "@fleetward/shared/api/conditions";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { REASON } from "@fleetward/shared/api/names";
import { overrideKind, type Override } from "@fleetward/shared/api/override";
import type { Omission } from "@fleetward/shared/api/override-record";
import type { Share } from "@fleetward/shared/api/replicas";
import { ChartError } from "@fleetward/shared/charts/tools";
import { digestJson } from "@fleetward/shared/data/digest";
import { Index } from "@fleetward/shared/data/index";
import { sameJson } from "@fleetward/shared/data/json";
import { UserError } from "@fleetward/shared/errors";
import { parseObjectKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import type { Job, Slicer, Steps } from "@fleetward/shared/runtime/slices";
import { Expansion } from "../charts/expansion.ts";
import { knownTo, viewFor } from "../charts/member-view.ts";
import type { MemberView } from "../charts/service.ts";
import { problemWith } from "../objects/problem.ts";
import { applyEntries, OverrideError } from "./overrides/apply.ts";
import { mayEditReferences, needsAsRendered, needsOf } from "./overrides/needs.ts";
import { omitEntriesFor, restrictionsOn, omissionStateOf, type Restrictions } from "./overrides/omissions.ts";
import { describeBug } from "./overrides/refusal.ts";
import { resolveEntries, type ResolvedEntry } from "./overrides/resolve.ts";
import { autoscalerIn, uncrossed, withBounds } from "./bounds.ts";
import { replicaPath, setCount, type HubKinds } from "../objects/scalable.ts";
import { isDefinition } from "../objects/placed-kinds.ts";
import {
  DEPENDENCY,
  inStageOrder,
  ManifestSet,
  objectOf,
  toManifest,
  type Manifest,
} from "../objects/manifest-set.ts";
import { Dependents, type Fate } from "./dependents.ts";
import { Growth, Quota } from "./growth.ts";
import { withValues, type MemberValues } from "./member-values.ts";

const SAME_CLUSTER =
  "this member is the hub's own cluster, where the object is the source; add the member to spec.clusters.exclude";

const LAPSED =
  "it is withheld, because the entry that omitted it is gone or no longer matches; put that right, or send it with `fleetward approve` or an entry with omit: false";

/** All that makes one member's objects differ from the source. Members with equal render inputs share a rendering. */
export interface RenderInputs {
  entries: ResolvedEntry[];
  /** From the live Overrides and the placement's record. They hold whichever revision the entries are from. */
  restrictions?: Restrictions | undefined;
  /**
   * What the revision's entries omit given the member's present labels and variables, if the revision has others.
   * That is barred, and is removed by the revision that has the present ones.
   */
  omitsNow?: Restrictions | undefined;
  /** Set if any member's entries or charts can change what objects refer to. The source then has others' dependencies too. */
  ownDependencies?: true | undefined;
  /** Set if the source has Charts. */
  view?: MemberView | undefined;
  /** For the hub's own cluster, which has everything else already. */
  envelopesOnly: boolean;
  /** Whether a scalable object needs a share before it is sent. */
  divided?: boolean;
  shares?: Share[];
  /** Set for a revision. Its autoscalers may have left the hub, so their workloads' shares may never get a position. */
  staged?: boolean | undefined;
}

export interface RenderOptions {
  /** Without them, the member gets the full count of every workload. */
  shares?: Share[] | undefined;
  omissions?: readonly Omission[] | undefined;
  /** The Overrides of the revision that the member runs. */
  pinned?: readonly Override[] | undefined;
  /** The member's labels and variables in that revision. */
  values?: MemberValues | undefined;
  /** What is to be rendered. */
  source?: ManifestSet | undefined;
}

export function renderInputsFor(
  overrides: readonly Override[],
  member: MemberCluster,
  ownCluster: string | undefined,
  { shares, omissions = [], pinned, values, source }: RenderOptions = {},
): RenderInputs {
  const staged = values ? withValues(member, values) : member;
  const reordered = pinned && !sameJson(omitEntriesFor(pinned, staged), omitEntriesFor(pinned, member));
  const view = viewFor(source, member);
  return {
    view,
    entries: resolveEntries(pinned ?? overrides, staged),
    omitsNow: reordered ? restrictionsOn(member, pinned, []) : undefined,
    restrictions: restrictionsOn(member, overrides, omissions),
    ownDependencies: view !== undefined || mayEditReferences(pinned ?? overrides) || undefined,
    envelopesOnly: member.spec.clusterId === ownCluster,
    ...(shares && { divided: true, shares, staged: pinned && true }),
  };
}

export interface Failure {
  /** Set if one entry is at fault. */
  entry?: ResolvedEntry;
  reason: string;
  message: string;
}

/** No error is thrown on, since from a later slice it would end the process. */
function toFailure(error: unknown): Failure {
  const message = error instanceof UserError ? error.message : describeBug(error);
  return {
    ...(error instanceof OverrideError && { entry: error.entry }),
    reason: error instanceof ChartError ? REASON.chartFailed : REASON.overrideFailed,
    message,
  };
}

/**
 * A placement's objects as some members get them. It follows the source one change at a time, always starting from it.
 * Much work is done in slices, and until it ends `manifests` is not whole.
 */
export class Rendering {
  readonly renderInputs: RenderInputs;
  readonly manifests: ManifestSet;
  /** By object key. While there are any, `manifests` is not fit to send. */
  readonly failures = new Map<string, Failure>();
  /** The keys of the objects whose omission has lapsed, and that wait for a person. */
  readonly lapsed = new Set<string>();
  /**
   * By key, the objects that the entries would send and the restrictions forbid. They are not removed either:
   * no entry omits them, or the revision with that entry has yet to reach the member. Each has the digest of what
   * would be sent.
   */
  readonly barred = new Map<string, string>();
  /** The keys of the scalable objects that await their shares. Until then they are neither sent nor removed. */
  readonly awaitingShare = new Set<string>();
  /** Set if this member may need only some of the source's dependencies. */
  readonly #dependents: Dependents | undefined;
  /** What it was given, and the same with this member's version of each chart. */
  readonly #given: ManifestSet;
  readonly #source: ManifestSet;
  readonly #expansion: Expansion | undefined;
  /** The members that the source's charts went by when the inputs were worked out. */
  readonly #known: ReadonlySet<string>;
  readonly #hubKinds: HubKinds;
  readonly #usesOf = new Map<string, string[]>();
  readonly #users = new Index<string>();
  readonly #shares: Map<string, Share>;
  readonly #growth: Growth;
  /** By the key of a workload: the autoscalers that were rendered without its position. */
  readonly #autoscalers = new Index<string>();
  /** The keys of the source's objects that are yet to be rendered again, and whether each went missing unseen. */
  readonly #backlog = new Map<string, boolean>();
  /** Set until every object has been rendered once. `like` is a rendering to take over from. */
  #first: { like: Rendering | undefined } | undefined;
  #definitionChanged = false;
  readonly #slicer: Slicer;
  readonly #job: Job;

  /** What `previous` has rendered is taken over, if it is still open and differs only in its shares. */
  constructor(given: ManifestSet, renderInputs: RenderInputs, previous?: Rendering, quota = new Quota()) {
    const { view } = renderInputs;
    this.#slicer = quota.pacing.slicer;
    this.#given = given;
    this.#known = new Set(knownTo(given));
    this.#expansion =
      view && new Expansion(given, { entries: renderInputs.entries, view }, quota.charts, this.#slicer);
    const source = this.#expansion?.manifests ?? given;
    this.#job = this.#slicer.job({
      work: () => this.#catchUp(),
      done: () => this.#source.isWhole && this.manifests.endChange(),
    });
    this.#growth = new Growth(quota, this.#resume);
    this.renderInputs = renderInputs;
    this.#source = source;
    this.#hubKinds = quota.hubKinds;
    // When an omission is lifted, the workload waits for a new share. The old one would stop pods that still run.
    const shares = renderInputs.shares?.filter(({ omitted, replicas }) => !omitted || replicas > 0);
    this.#shares = new Map(shares?.map((share) => [share.object, share]));
    const { entries, restrictions, omitsNow, ownDependencies, envelopesOnly, divided } = renderInputs;
    const omits = (restrictions ?? omitsNow) !== undefined || entries.some(({ entry }) => entry.omit);
    this.#dependents = omits || ownDependencies ? new Dependents() : undefined;
    const asItIs = entries.length === 0 && !this.#dependents && !envelopesOnly && !divided;
    this.manifests = asItIs ? source : new ManifestSet(source.now);
    if (asItIs) return;
    this.#first = { like: previous && !omits && this.#isLike(previous) ? previous : undefined };
    source.listeners.add(this.#follow);
    source.whenWhole.add(this.#resume);
    this.manifests.beginChange();
    this.#resume();
  }

  /** False while the source is changing or its changes are being rendered. */
  get isFinished(): boolean {
    return this.#given.isWhole && this.#source.isWhole && this.manifests.isWhole && !this.isOutgrown;
  }

  /** Whether the source has gained a Chart that reads more of the member than the inputs have. */
  get isOutgrown(): boolean {
    if (this.#given.charts.size === 0) return false;
    return !this.#expansion || knownTo(this.#given).some((name) => !this.#known.has(name));
  }

  /** Whether a chart has an object for some members, and not for these. */
  lacks(key: string): boolean {
    return this.isFinished && this.#given.get(key) !== undefined && this.#source.get(key) === undefined;
  }

  /** Whether an entry, or a container that it names, matched any object. */
  isUsed(use: string): boolean {
    return this.#users.get(use).size > 0;
  }

  /** Whether the source has an object that the inputs leave out. */
  omits(key: string): boolean {
    return (
      this.isFinished &&
      this.#source.get(key) !== undefined &&
      this.manifests.get(key) === undefined &&
      this.failures.get(key)?.reason !== REASON.overLimit &&
      !this.awaitingShare.has(key)
    );
  }

  /** Whether a dependency is left out because nothing that this member is sent refers to it. */
  strands(key: string): boolean {
    return this.#source.get(key)?.origin === DEPENDENCY && this.#dependents?.fateOf(key) === "omitted";
  }

  /** Whether an object that this member is sent refers to it. Known only where members' dependencies can differ. */
  needs(key: string): boolean {
    return this.#dependents?.fateOf(key) === "sent";
  }

  problems(): Problem[] {
    const failed = [...this.failures].map(([key, { entry, reason, message }]) => {
      const where =
        entry && `entry ${entry.index} of ${overrideKind(entry.override).kind} ${entry.override}: `;
      return problemWith(key, reason, `${where ?? ""}${message}; the member stays on its last good version`);
    });
    const sources = this.renderInputs.envelopesOnly ? [...this.#source.values()] : [];
    return [
      ...failed,
      ...[...this.lapsed].map((key) => problemWith(key, REASON.omissionLapsed, LAPSED)),
      ...sources
        .filter(({ origin }) => !origin)
        .map(({ key }) => problemWith(key, REASON.sameCluster, SAME_CLUSTER)),
    ];
  }

  close(): void {
    this.#source.listeners.delete(this.#follow);
    this.#source.whenWhole.delete(this.#resume);
    this.#job.stop();
    this.#expansion?.close();
    this.#growth.close();
  }

  #isLike(other: Rendering): boolean {
    const [mine, theirs] = [this, other].map(({ renderInputs }) => ({ ...renderInputs, shares: undefined }));
    return other.isFinished && this.#source.listeners.has(other.#follow) && sameJson(mine, theirs);
  }

  #takeOver(key: string, other: Rendering): boolean {
    const manifest = other.manifests.get(key);
    if (!manifest || other.failures.has(key) || this.#shares.has(key) || other.#shares.has(key)) return false;
    if (autoscalerIn(manifest)) return false;
    this.#noteUses(key, other.#usesOf.get(key) ?? []);
    this.#dependents?.set(key, other.#dependents?.needsOf(key) ?? [], "sent");
    this.#store(key, manifest, false);
    return true;
  }

  #store(key: string, manifest: Manifest | undefined, vanished: boolean): void {
    const message = this.#growth.admit(key, manifest, this.#source.get(key));
    if (message) this.failures.set(key, { reason: REASON.overLimit, message });
    else this.manifests.set(key, manifest, vanished);
  }

  readonly #follow = (key: string, vanished: boolean): void => {
    this.#backlog.set(key, this.#backlog.get(key) || vanished);
    this.#definitionChanged ||= this.renderInputs.divided === true && isDefinition(key);
    // The members may move on to another rendering before this one gets to the object.
    if (vanished) this.manifests.touch(key, true);
    this.#resume();
  };

  readonly #resume = (): void => {
    if (!this.#source.isWhole) return;
    this.manifests.beginChange();
    this.#job.start();
  };

  *#catchUp(): Steps {
    // One change can have a rendering for every member start at once.
    if (this.#slicer.isSpent()) yield;
    const first = this.#first;
    this.#first = undefined;
    for (const key of first ? inStageOrder(this.#source.keys()) : []) {
      if (!first?.like || !this.#takeOver(key, first.like)) this.#update(key, false);
      yield;
    }
    for (const [key, vanished] of this.#backlog) {
      this.#backlog.delete(key);
      this.#update(key, vanished);
      if (this.#backlog.size > 0) yield;
    }
    for (const key of this.#growth.takeRetries()) {
      this.#update(key, false);
      yield;
    }
    if (!this.#definitionChanged) return;
    this.#definitionChanged = false;
    // A CRD says whether its objects scale, and may arrive after them.
    for (const manifest of this.#source.values()) {
      if (this.awaitingShare.has(manifest.key) || replicaPath(manifest, this.#source, this.#hubKinds))
        this.#update(manifest.key, false);
      yield;
    }
  }

  #update(key: string, vanished: boolean): void {
    const source = this.#source.get(key);
    const marks = [this.awaitingShare, this.lapsed, this.barred];
    const marked = marks.map((keys) => keys.delete(key));
    const failedBefore = this.failures.delete(key);
    try {
      this.#noteUses(key, []);
      if (!source) this.#dependents?.set(key, [], "omitted");
      this.#store(key, source && this.#render(source), vanished);
    } catch (error) {
      this.#fail(key, error);
    }
    if ((failedBefore && this.failures.size === 0) || marks.some((keys, i) => keys.has(key) !== marked[i]))
      this.manifests.touch(key, vanished);
    for (const needed of this.#dependents?.takeChanged() ?? [])
      if (this.#source.get(needed)?.origin === DEPENDENCY) this.#update(needed, false);
    const autoscalers = [...this.#autoscalers.get(key)];
    for (const autoscaler of autoscalers) this.#autoscalers.set(key, autoscaler, false);
    for (const autoscaler of autoscalers) this.#update(autoscaler, false);
  }

  #fail(key: string, error: unknown): void {
    const source = this.#source.get(key);
    // What is wrong with another member's dependency must not hold this one up.
    if (this.strands(key)) {
      this.#dependents?.set(key, [], "omitted");
      return this.#store(key, undefined, false);
    }
    this.failures.set(key, toFailure(error));
    // The member keeps its last good version, for which the source stands in.
    if (source && error instanceof OverrideError && this.#dependents?.needsOf(key).length === 0)
      this.#dependents.set(key, needsOf(objectOf(source)), "sent");
  }

  #render(source: Manifest): Manifest | undefined {
    const { entries, envelopesOnly, divided } = this.renderInputs;
    if (isChart(source.key)) return this.#noteChart(source.key);
    if (envelopesOnly && (source.origin === undefined || source.origin === DEPENDENCY)) return undefined;
    // The source may hold a dependency for every member of the fleet, and only this one's are worth reading.
    if (this.strands(source.key) && !this.#mayOmit(source.key)) {
      this.#dependents?.set(source.key, [], "omitted");
      return undefined;
    }
    const countPath = divided ? replicaPath(source, this.#source, this.#hubKinds) : undefined;
    const autoscaler = divided && !countPath ? autoscalerIn(source) : undefined;
    if (entries.length === 0 && !countPath && !autoscaler && !this.#dependents) return source;
    const original = objectOf(source);
    const position = autoscaler && this.#shares.get(autoscaler.target)?.position;
    // Bounds are divided first, so that an override which sets one has the last word.
    const bounded = autoscaler && position ? withBounds(original, autoscaler, position) : original;
    const { object: overridden, used } = applyEntries(bounded, entries, countPath);
    const object = overridden && position ? uncrossed(overridden, bounded) : overridden;
    this.#noteUses(source.key, used);
    if (!this.#admit(source, original, object)) return undefined;
    if (object && autoscaler && !position && this.#awaitsPosition(source.key, autoscaler.target))
      return void this.awaitingShare.add(source.key);
    if (object && countPath) {
      const share = this.#shares.get(source.key);
      if (!share) return void this.awaitingShare.add(source.key);
      setCount(object, countPath, share.replicas);
    } else if (object === original) return source;
    const manifest = object && { ...toManifest(object, source.created), origin: source.origin };
    // An entry without a target matches many objects that it does not change, and those need no copy.
    return manifest?.digest === source.digest ? source : manifest;
  }

  /** A recipe is never sent, but what went wrong with it is this rendering's failure. */
  #noteChart(key: string): undefined {
    const { used = [], failure } = this.#expansion?.outcomeOf(key) ?? {};
    this.#noteUses(key, used);
    if (failure) throw typeof failure === "string" ? new ChartError(failure) : failure;
  }

  /** An entry that omits a dependency along with its users must still count as having matched. */
  #mayOmit(key: string): boolean {
    return this.renderInputs.entries.some(
      ({ entry }) => entry.omit && [undefined, "*", parseObjectKey(key).kind].includes(entry.target?.kind),
    );
  }

  /** Whether an autoscaler has to wait, since its whole bounds would scale this member's part of a workload too far. */
  #awaitsPosition(autoscaler: string, target: string): boolean {
    const workload = this.#source.get(target);
    // An autoscaler that names another would otherwise have the two render each other for ever.
    if (workload && !replicaPath(workload, this.#source, this.#hubKinds)) return false;
    this.#autoscalers.set(target, autoscaler, true);
    const isSent = this.#shares.has(target) && this.manifests.get(target) !== undefined;
    return this.awaitingShare.has(target) || (isSent && !this.renderInputs.staged);
  }

  /** Notes what becomes of an object, and gives whether it is sent. `object` is what the entries made of it. */
  #admit({ key, origin }: Manifest, original: KubeObject, object: KubeObject | undefined): boolean {
    if (!this.#dependents) return true;
    const { entries, restrictions, omitsNow } = this.renderInputs;
    const verdict = restrictions ? omissionStateOf(original, restrictions) : "allowed";
    const byUsers = origin === DEPENDENCY ? this.#dependents.fateOf(key) : "sent";
    const forbidden =
      verdict !== "allowed" || (omitsNow && omissionStateOf(original, omitsNow) === "omitted");
    let fate: Fate = object ? byUsers : "omitted";
    if (fate === "sent" && forbidden) fate = "barred";
    if (verdict === "lapsed" && byUsers !== "omitted") this.lapsed.add(key);
    if (fate === "barred") this.barred.set(key, digestJson(object));
    this.#dependents.set(key, object ? needsAsRendered(original, entries, object) : [], fate);
    return fate === "sent";
  }

  #noteUses(key: string, uses: string[]): void {
    for (const use of this.#usesOf.get(key) ?? []) this.#users.set(use, key, false);
    for (const use of uses) this.#users.set(use, key, true);
    if (uses.length > 0) this.#usesOf.set(key, uses);
    else this.#usesOf.delete(key);
  }
}
