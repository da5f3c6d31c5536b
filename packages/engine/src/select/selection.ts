import type { Problem } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import type { Placement } from "@fleetward/shared/api/placement";
import { placementOverLimit } from "@fleetward/shared/api/selector-cost";
import { digestJson } from "@fleetward/shared/data/digest";
import { healthRuleProblems } from "@fleetward/shared/kinds/health";
import { rulesFor } from "@fleetward/shared/kinds/index";
import type { Catalog } from "@fleetward/shared/kube/discovery";
import { kindOfKey, objectKey } from "@fleetward/shared/kube/object-key";
import { nameKey } from "@fleetward/shared/kube/resource";
import type { Job, Slicer, Steps } from "@fleetward/shared/runtime/slices";
import { Contents, type Taken } from "./contents.ts";
import type { HubRules } from "../objects/envelope-rules.ts";
import type { Recipient } from "../charts/member-view.ts";
import type { ChartService } from "../charts/service.ts";
import { Charts } from "./charts.ts";
import { CHART_DEPENDENCIES, chartDependenciesIn, Inputs } from "./inputs.ts";
import { KindReads } from "./kind-reads.ts";
import { DEPENDENCY, type Manifests, type ManifestSet } from "../objects/manifest-set.ts";
import { Needs } from "./needs.ts";
import { OverriddenNeeds, type EntriesByMember, type Referrers } from "./overridden-needs.ts";
import { kindsToRead, matchOf, sendsSecrets } from "./query.ts";
import type { Content, Source } from "./source.ts";
import type { Reader, Sources, SourceChange } from "./sources.ts";
import { placementDigest } from "./unchecked.ts";

/**
 * Why an object that a member holds is not among a placement's objects. `dropped` is out of its envelope,
 * `discarded` was in an envelope that is deleted, and `unneeded` is a dependency that nothing refers to any more.
 * `ineligible` is still there, but may no longer be placed.
 */
export type Absence =
  | "deleted"
  | "dropped"
  | "discarded"
  | "unneeded"
  | "unmatched"
  | "ineligible"
  | "kindGone"
  | "undecided";

const PARTS_OF = "parts of ";

export interface SelectionHost extends HubRules {
  sources: Sources;
  slicer: Slicer;
  now: () => number;
  catalog: () => Catalog;
  /** Without it, Charts have no objects, and their dependencies are taken from the placement's status. */
  charts?: ChartService | undefined;
  /** One member, if a placement may run on it, or all such. */
  recipients: (placement: Placement, member?: string) => ReadonlyMap<string, Recipient>;
  /** Asks for `follow` to be called. */
  reevaluate: (key: string) => void;
  /** The selection's objects or problems have changed. */
  changed: (key: string) => void;
  /** The selection threw halfway through a change, and has to be replaced. */
  failed: (key: string, error: unknown) => void;
}

/**
 * The hub objects that one placement takes, kept current one change at a time. A large change is taken in slices, and
 * meanwhile the selection is not `evaluated` and its `manifests` are not whole.
 */
export class Selection implements Reader {
  readonly key: string;
  readonly namespace: string | undefined;
  readonly manifests: ManifestSet;
  /** The placement's objects, even while it sends none. They are what it claims, and what decides where it goes. */
  readonly intended: Manifests;
  readonly inputs = new Inputs();
  readonly reads: KindReads;
  #evaluated: Placement | undefined;
  #placement: Placement;
  #kindProblems: Problem[] = [];
  /** Set while the selectors cost too much to try. The selection then stays as it was. */
  #isOverLimit = false;
  /** Whether all objects have ever been looked at. Until then, an empty `manifests` does not mean that there are none. */
  #wasReviewed = false;
  /** Set when a newly needed object has to be fetched, or `follow` was called in the middle of a change. */
  #mustReevaluate = false;
  /** Set when every kind has answered, and all objects are to be looked at. */
  #review: { maySendWorkloads: boolean } | undefined;
  /** The hub objects whose changes are yet to be taken, and whether each went missing unseen. */
  readonly #backlog = new Map<string, boolean>();
  readonly #job: Job;
  readonly #host: SelectionHost;
  readonly #contents: Contents;
  readonly #needs = new Needs();
  readonly #overridden = new OverriddenNeeds();
  /** Set when the members' override entries have changed, and what they name is yet to be taken. */
  #entriesChanged = false;
  readonly #taken = new Map<string, Taken>();
  readonly #charts: Charts;
  /** By key, what stands in `inputs` for each hub object that Charts take values from. */
  readonly #valueInputs = new Map<string, string>();
  /** The placement whose review has ended, until it is `evaluated`. */
  #reviewed: Placement | undefined;
  /** Whether the Charts that the placement began with have answered. */
  #hasSettled = false;

  constructor(placement: Placement, host: SelectionHost) {
    this.key = nameKey(placement.metadata);
    this.namespace = placement.metadata.namespace;
    this.#placement = placement;
    this.#host = host;
    this.reads = new KindReads(host.sources, this);
    this.#charts = new Charts({
      service: host.charts,
      forTenant: this.namespace !== undefined,
      input: (key) => this.#input(key),
      recipients: (member) => host.recipients(this.#placement, member),
      changed: () => this.#resume(),
    });
    this.#contents = new Contents(this.key, host, host.now, this.#charts);
    this.manifests = this.#contents.manifests;
    this.intended = this.#contents.intended;
    this.#job = host.slicer.job({
      work: () => this.#catchUp(),
      done: (waited) => this.#caughtUp(waited),
      failed: (error) => {
        this.#job.stop();
        this.#evaluated = undefined;
        this.#host.failed(this.key, error);
      },
    });
  }

  /** The placement as it was when the selection last caught up. Undefined while it has not. */
  get evaluated(): Placement | undefined {
    return this.#job.isRunning ? undefined : this.#evaluated;
  }

  /** Whether a Chart is being fetched or rendered, so that objects may be about to come. */
  get awaitsCharts(): boolean {
    return this.#charts.isPending;
  }

  /** Whether an envelope or Chart has objects of which nothing is known, as after a restart while it fails. */
  get hasUnknown(): boolean {
    return this.#contents.envelopes.hasUnknown || this.#charts.hasUnknown;
  }

  /** Whether a hook that has to come before other objects is refused, so that none of them may change. */
  get lacksHook(): boolean {
    return this.#contents.lacksHook;
  }

  /** Stops waiting for the first renderings, so that the placement's other objects go ahead. */
  losePatience(): void {
    if (this.#hasSettled || !this.#reviewed) return;
    this.#hasSettled = true;
    this.manifests.beginChange();
    this.#resume();
  }

  wants(source: Source): boolean {
    if (this.#isOverLimit) return false;
    // Values often come from a Secret that a controller owns.
    if (!source.selectable) return !source.metadata.deletionTimestamp && this.#isValues(objectKey(source));
    return (
      matchOf(this.#placement, source, this.#host.hubNamespace) !== undefined ||
      this.#needs.has(objectKey(source))
    );
  }

  changed({ before, after, deleted }: SourceChange): void {
    const source = after ?? before;
    if (!source) return;
    const key = objectKey(source);
    if (!this.#taken.has(key) && !this.#valueInputs.has(key) && !(after && this.wants(after))) return;
    this.#backlog.set(key, this.#backlog.get(key) || (!after && !deleted));
    if (!this.#isOverLimit) this.#job.start();
  }

  /**
   * Takes the override entries of these members, or of all. Call it before anything is rendered with them: `manifests`
   * is then not whole until it has let go of what they no longer name, which would otherwise reach every member.
   */
  followEntries(byMember: EntriesByMember, members?: readonly string[]): void {
    if (!this.#overridden.setEntries(byMember, members)) return;
    this.#entriesChanged = true;
    this.manifests.beginChange();
    if (!this.#isOverLimit) this.#job.start();
  }

  overriddenKinds(): string[] {
    return this.#overridden.kinds();
  }

  /** Call it when a member, or any, may have other Overrides, variables or API versions. */
  followMembers(member?: string): void {
    this.#charts.membersChanged(member);
    if (this.#charts.isDue) this.#resume();
  }

  /** The hub objects that the placement's Charts refer to, which only rendering them shows. */
  chartDependencies(): string[] {
    const needers = [...this.manifests.charts].flatMap((key) => [`inside ${key}`, `overrides of ${key}`]);
    return [...new Set(needers.flatMap((needer) => this.#needs.of(needer)))].sort();
  }

  stateChanged(): void {
    this.#host.reevaluate(this.key);
  }

  /**
   * Starts to catch up with a changed placement or catalog. If it gives true, the caller fetches what `reads` lacks,
   * and calls `review` once every kind has answered.
   */
  follow(placement: Placement): boolean {
    if (this.#job.isRunning) {
      this.#mustReevaluate = true;
      return false;
    }
    const { uid, generation } = placement.metadata;
    const same = uid === this.evaluated?.metadata.uid && generation === this.evaluated?.metadata.generation;
    this.#placement = placement;
    this.#mustReevaluate = false;
    this.#reviewed = undefined;
    if (!same) this.#charts.membersChanged();
    this.#isOverLimit = placementOverLimit(placement) !== undefined;
    if (this.#isOverLimit) {
      if (!this.#wasReviewed) this.manifests.beginChange();
      this.#evaluated = placement;
      this.#host.changed(this.key);
      return false;
    }
    const { kinds, problems } = kindsToRead(placement, this.#host.catalog(), this.#needs.kinds());
    this.#kindProblems = problems;
    if (this.reads.follow(kinds) || !same) this.#evaluated = undefined;
    return true;
  }

  /** Looks at all objects again. */
  review(maySendWorkloads: boolean): void {
    this.#review = { maySendWorkloads };
    this.#job.start();
  }

  problems(): Problem[] {
    if (this.#isOverLimit) return [];
    const rules = healthRuleProblems(this.#placement.spec.health ?? []);
    return [...this.#kindProblems, ...this.reads.problems(), ...this.#contents.problems(), ...rules];
  }

  /**
   * `origin` is the one that the member was given with the object. Calls with nothing awaited between them may
   * share `ofOrigins`, so that an envelope is judged once for all its contents.
   */
  whyAbsent(key: string, origin: string | undefined, ofOrigins = new Map<string, Absence>()): Absence {
    if (!this.evaluated || this.#isOverLimit || this.#contents.isWaiting || this.#contents.isRefused(key))
      return "undecided";
    // It may be on its way into a chart.
    if (this.awaitsCharts) return "undecided";
    if (origin === undefined) return this.#whyNotTaken(key);
    const absence =
      origin === DEPENDENCY ? this.#whyNotNeeded(key) : this.#whyNotPacked(key, origin, ofOrigins);
    // An envelope that cannot be read may hold the object now, or need it.
    const unsure = ["dropped", "discarded", "unneeded"].includes(absence) && this.#contents.isUnsure;
    // A workload that is refused stays on the members, and may need it too.
    return unsure || (absence === "unneeded" && this.#contents.refusesWorkload()) ? "undecided" : absence;
  }

  close(): void {
    this.#job.stop();
    this.#evaluated = undefined;
    this.#charts.close();
    this.reads.follow(new Map());
  }

  #resume(): void {
    if (!this.#isOverLimit) this.#job.start();
  }

  #isValues(key: string): boolean {
    return this.#needs.has(key) && this.#charts.readersOf(key).length > 0;
  }

  #input(key: string): Content | "unread" | undefined {
    const [kind, source] = [this.reads.kindOf(key), this.reads.source(key)];
    const isComing = source && !source.content && !source.metadata.deletionTimestamp;
    return !kind || (isComing && this.reads.isReadable(kind)) ? "unread" : source?.content;
  }

  #takeValues(key: string, source: Source | undefined): void {
    const content = this.#isValues(key) ? source?.content : undefined;
    const [before, after] = [
      this.#valueInputs.get(key),
      content && digestJson([content.input, content.isClusterWide]),
    ];
    if (after) this.#valueInputs.set(key, after);
    else this.#valueInputs.delete(key);
    if (before === after) return;
    this.inputs.replace(kindOfKey(key), before, after);
    this.#charts.inputChanged(key);
  }

  #whyNotNeeded(key: string): Absence {
    if (this.#needs.has(key)) return this.#whyNotTaken(key);
    return this.#placement.spec.dependencies === false ? "unmatched" : "unneeded";
  }

  #whyNotPacked(key: string, origin: string, ofOrigins: Map<string, Absence>): Absence {
    if (this.#contents.inside(origin)?.idleHooks.has(key)) return "ineligible";
    const dropped = this.#charts.isSettled(origin) ?? this.#contents.envelopes.hasDropped(origin, key);
    if (dropped !== undefined) return dropped ? "dropped" : "undecided";
    const absence = ofOrigins.get(origin) ?? this.#whyNotTaken(origin);
    ofOrigins.set(origin, absence);
    return absence === "deleted" ? "discarded" : absence;
  }

  #whyNotTaken(key: string): Absence {
    const kind = this.reads.kindOf(key);
    if (!kind) {
      const lostKind = this.#kindProblems.some(({ reason }) => reason !== REASON.notAllowed);
      return this.#host.catalog().preferred(kindOfKey(key)) && !lostKind ? "unmatched" : "kindGone";
    }
    if (!this.reads.isReadable(kind)) return "undecided";
    const source = this.reads.source(key);
    if (!source || source.metadata.deletionTimestamp) return "deleted";
    return source.selectable && !this.#taken.get(key)?.match ? "unmatched" : "ineligible";
  }

  *#catchUp(): Steps {
    const review = this.#review;
    this.#review = undefined;
    if (review) yield* this.#takeAll(review.maySendWorkloads);
    const stale = this.#entriesChanged ? this.#overridden.sources() : [];
    this.#entriesChanged = false;
    for (const key of stale) yield* this.#needOverridden(key);
    for (const key of this.#backlog.keys()) {
      yield* this.#take(key);
      if (this.#backlog.size > 0) yield;
    }
    if (this.#charts.isDue) this.manifests.beginChange();
    if (this.manifests.isWhole) return;
    yield* this.#openEnvelopes(review !== undefined);
    if (review) this.#reviewed = this.#placement;
    // After a restart, a selection without its charts' objects would pass for one that has lost them.
    if (!this.#reviewed || (!this.#hasSettled && this.awaitsCharts)) return;
    this.#wasReviewed = true;
    this.#hasSettled ||= !this.#mustReevaluate;
    [this.#evaluated, this.#reviewed] = [this.#reviewed, undefined];
    this.reads.dropUnwanted();
  }

  #caughtUp(waited: boolean): void {
    const changed = !this.manifests.isWhole;
    if (this.#mustReevaluate) {
      this.#evaluated = undefined;
      this.#host.reevaluate(this.key);
    }
    if (changed && this.#wasReviewed) this.manifests.endChange();
    if (changed || waited) this.#host.changed(this.key);
  }

  *#takeAll(maySendWorkloads: boolean): Steps {
    const placement = this.#placement;
    this.manifests.beginChange();
    this.#contents.sendWorkloads(maySendWorkloads);
    if (!this.#host.charts) yield* this.#need(CHART_DEPENDENCIES, chartDependenciesIn(placement));
    this.#contents.sendSecrets(
      sendsSecrets(placement) || this.#host.unchecked.has(placementDigest(placement)),
    );
    const wanted = yield* this.reads.wanted();
    for (const key of new Set([...wanted, ...this.#taken.keys(), ...this.#valueInputs.keys()])) {
      yield* this.#take(key);
      yield;
    }
  }

  /** Takes a hub object as it is now, or lets it go. */
  *#take(key: string): Steps {
    const [source, vanished] = [this.reads.source(key), this.#backlog.get(key) ?? false];
    this.#backlog.delete(key);
    this.#takeValues(key, source);
    const before = this.#taken.get(key);
    const match = source?.selectable ? matchOf(this.#placement, source, this.#host.hubNamespace) : undefined;
    const held = source?.selectable ? (source.content ?? before?.content) : undefined;
    // A pack's head may name anything as its part, which must not get that object sent.
    const isNeeded = held?.envelope ? this.#needs.has(key) : this.#needs.hasBesides(key, PARTS_OF);
    const content = match || isNeeded ? held : undefined;
    const onlyFor = content && /^inside (.*)/.exec(this.#needs.onlyNeeder(key) ?? "")?.[1];
    if (content) this.#taken.set(key, { content, match, onlyFor });
    else this.#taken.delete(key);
    if (
      before?.content.input !== content?.input ||
      before?.match !== (content && match) ||
      before?.onlyFor !== onlyFor
    ) {
      this.manifests.beginChange();
      this.inputs.replace(kindOfKey(key), before?.content.input, content?.input);
      this.#contents.set(key, this.#taken.get(key), vanished);
    }
    const isPlaced = this.#contents.isWaiting || this.intended.get(key) !== undefined;
    const follows = this.#placement.spec.dependencies !== false && isPlaced;
    yield* this.#need(key, (follows && content?.needs) || []);
    if (!rulesFor(kindOfKey(key)).needs) return;
    const refers = follows && content && !content.refusal;
    yield* this.#refer(key, refers ? { manifests: [content.manifest] } : undefined);
  }

  *#refer(source: string, referrers: Referrers | undefined): Steps {
    if (this.#overridden.setReferrers(source, referrers)) yield* this.#needOverridden(source);
  }

  *#needOverridden(source: string): Steps {
    yield* this.#need(`overrides of ${source}`, yield* this.#overridden.needs(source));
  }

  *#need(needer: string, keys: readonly string[]): Steps {
    for (const key of this.#needs.set(needer, keys)) {
      const source = this.reads.source(key);
      const unread =
        !this.reads.kindOf(key) || (source !== undefined && !source.content && this.wants(source));
      if (unread && this.#needs.has(key)) this.#mustReevaluate = true;
      yield* this.#take(key);
      yield;
    }
  }

  /** Opening an envelope can call for more objects, and a pack's parts open it further. */
  *#openEnvelopes(reopenAll: boolean): Steps {
    const { envelopes } = this.#contents;
    for (let all = reopenAll; ; all = false) {
      const origins = yield* this.#contents.catchUp(this.#host.catalog(), all);
      if (origins.length === 0) break;
      for (const origin of origins) {
        yield* this.#need(`${PARTS_OF}${origin}`, [
          ...envelopes.parts(origin),
          ...this.#charts.inputs(origin),
        ]);
        const inside =
          this.#placement.spec.dependencies === false ? undefined : this.#contents.inside(origin);
        yield* this.#need(`inside ${origin}`, inside?.needs ?? []);
        const mayBring = (key: string): boolean => !inside?.manifests.has(key);
        yield* this.#refer(origin, inside && { manifests: inside.referrers, mayBring });
      }
    }
  }
}
