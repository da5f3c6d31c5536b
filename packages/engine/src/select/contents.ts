import { isChart } from "@fleetward/shared/api/chart";
import type { Problem } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import { brokenRule, privilegeRule } from "@fleetward/shared/api/tenancy";
import { hookOf } from "@fleetward/shared/kinds/helm-hooks";
import type { Catalog } from "@fleetward/shared/kube/discovery";
import { describeKey, kindOfKey } from "@fleetward/shared/kube/object-key";
import type { Steps } from "@fleetward/shared/runtime/slices";
import { problemWith } from "../objects/problem.ts";
import type { Union } from "../charts/variants.ts";
import type { Unpacked } from "../objects/unpack.ts";
import type { Charts } from "./charts.ts";
import type { HubRules } from "../objects/envelope-rules.ts";
import { Envelopes, type Offer } from "./envelopes.ts";
import { DEPENDENCY, inStageOrder, ManifestSet, objectOf, type Manifest } from "../objects/manifest-set.ts";
import type { Match } from "./query.ts";
import type { Content } from "./source.ts";
import { isWorkload, labelMissing } from "./templates.ts";

/** A hub object that a placement takes. Without a match, it is there because another object needs it. */
export interface Taken {
  content: Content;
  match: Match | undefined;
  /** The envelope or Chart that alone needs it. */
  onlyFor?: string | undefined;
}

/** The versions of one object, the winner first. A version never outranks one that its writer has no right to edit. */
function ranked(plain: Taken | undefined, packed: readonly Offer[]): Manifest[] {
  const by = (writer: Offer["writer"]): Manifest[] =>
    packed.filter((offer) => !offer.refusal && offer.writer === writer).map(({ manifest }) => manifest);
  // A chart needs what it has itself only if some members' values leave that out.
  const own = packed.filter(({ manifest }) => isChart(manifest.origin) && manifest.origin === plain?.onlyFor);
  if (plain && !plain.match && own.length > 0 && own.length === packed.length)
    return [{ ...plain.content.manifest, origin: DEPENDENCY, yieldsTo: plain.onlyFor }];
  const first = [...by("admin"), ...(plain?.match ? [plain.content.manifest] : []), ...by("unchecked")];
  if (plain && first.length === 0) first.push({ ...plain.content.manifest, origin: DEPENDENCY });
  return [...first, ...by("tenant")];
}

const AWAITED = "since it is a hook, none of the placement's objects changes until then";

function comesFirst(manifest: Manifest | undefined): boolean {
  if (manifest?.order !== "hook" || manifest.origin === DEPENDENCY) return false;
  return hookOf(objectOf(manifest))?.events.some((event) => /^pre-(install|upgrade)$/.test(event)) === true;
}

function describeConflict(...versions: [Manifest, Manifest]): string {
  const [first, second] = versions.map(({ origin }) =>
    origin && origin !== DEPENDENCY ? describeKey(origin) : "the hub's own object",
  );
  return `${first} and ${second} give it different content, and the first is used; keep it in one`;
}

/** Turns the hub objects that a placement takes into what it delivers: opens envelopes and Charts, and applies the tenant rules. */
export class Contents {
  readonly manifests: ManifestSet;
  /** What `manifests` holds when nothing waits for the templates label. */
  readonly intended = new Map<string, Manifest>();
  readonly envelopes: Envelopes;
  readonly charts: Charts;
  readonly #placement: string;
  readonly #rules: HubRules;
  readonly #plain = new Map<string, Taken>();
  readonly #problems = new Map<string, Problem>();
  /** Origins to open again, and whether their source went missing unseen. */
  readonly #stale = new Map<string, boolean>();
  /** The selected objects that would start pods on the hub. */
  readonly #workloads = new Set<string>();
  /** The hooks before an install or upgrade that may not be sent. */
  readonly #refusedHooks = new Set<string>();
  #sendsWorkloads = true;
  /** Set when something has changed that bears on every object. */
  #isAllStale = false;

  constructor(placement: string, rules: HubRules, now: () => number, charts: Charts) {
    this.charts = charts;
    this.manifests = new ManifestSet(now);
    this.#placement = placement;
    this.#rules = rules;
    this.envelopes = new Envelopes(placement.includes("/"), rules);
  }

  set(key: string, taken: Taken | undefined, vanished: boolean): void {
    if (isChart(key)) return this.#setChart(key, taken, vanished);
    const role = taken?.content.envelope?.role.role;
    // A pod that mounts an envelope does not thereby place its contents.
    const opens = role === "part" || taken?.match !== undefined;
    for (const origin of this.envelopes.set(key, opens ? taken?.content : undefined))
      this.#stale.set(origin, vanished);
    if (taken && !role) this.#plain.set(key, taken);
    else this.#plain.delete(key);
    const waited = this.isWaiting;
    if (this.#plain.has(key) && isWorkload(kindOfKey(key))) this.#workloads.add(key);
    else this.#workloads.delete(key);
    this.#resolve(key, vanished);
    this.#isAllStale ||= waited !== this.isWaiting;
  }

  /** Whether nothing is sent until the namespace says if its workloads should run on the hub too. */
  get isWaiting(): boolean {
    return !this.#sendsWorkloads && this.#workloads.size > 0;
  }

  sendWorkloads(allowed: boolean): void {
    const waited = this.isWaiting;
    this.#sendsWorkloads = allowed;
    this.#isAllStale ||= waited !== this.isWaiting;
  }

  /** Opens the envelopes that changed, or all of them, and gives their origins. Call it after any other change. */
  *catchUp(catalog: Catalog, all: boolean): Steps<string[]> {
    const origins = [
      ...new Set([...this.#stale.keys(), ...this.envelopes.due(all), ...this.charts.due(all)]),
    ];
    const changed: { keys: string[]; vanished: boolean }[] = [];
    for (const origin of origins) {
      const keys = yield* isChart(origin) ? this.charts.open(origin) : this.envelopes.open(origin, catalog);
      changed.push({ keys, vanished: this.#stale.get(origin) ?? false });
      yield;
    }
    this.#stale.clear();
    if (this.#isAllStale)
      changed.push({
        keys: [...this.#plain.keys(), ...this.envelopes.keys(), ...this.charts.keys()],
        vanished: false,
      });
    this.#isAllStale = false;
    for (const { keys, vanished } of changed) {
      for (const key of inStageOrder(new Set(keys))) {
        this.#resolve(key, vanished);
        yield;
      }
    }
    return origins;
  }

  /** Says whether the Secrets in packs may be sent. */
  sendSecrets(allowed: boolean): void {
    if (this.envelopes.sendsSecrets === allowed) return;
    this.envelopes.sendsSecrets = allowed;
    this.#isAllStale = true;
  }

  isRefused(key: string): boolean {
    const reason = this.#problems.get(key)?.reason;
    return reason === REASON.notAllowed || reason === REASON.overLimit;
  }

  get lacksHook(): boolean {
    return this.#refusedHooks.size > 0;
  }

  refusesWorkload(): boolean {
    return this.#problems.keys().some((key) => this.isRefused(key) && isWorkload(kindOfKey(key)));
  }

  problems(): Problem[] {
    const waiting = this.isWaiting ? [labelMissing(this.#placement.split("/")[0] ?? "")] : [];
    return [...waiting, ...this.envelopes.problems(), ...this.charts.problems(), ...this.#problems.values()];
  }

  /** The contents of an envelope or Chart that are in force. */
  inside(origin: string): Union | Unpacked | undefined {
    return (isChart(origin) ? this.charts : this.envelopes).contentsOf(origin);
  }

  /** Whether some envelope or Chart may hold objects that are not known. */
  get isUnsure(): boolean {
    return this.envelopes.problems().length + this.charts.problems().length > 0;
  }

  #setChart(key: string, taken: Taken | undefined, vanished: boolean): void {
    const refusal = taken?.content.refusal;
    if (refusal) this.#problems.set(key, problemWith(key, REASON.chartFailed, refusal));
    else this.#problems.delete(key);
    // One that cannot be read stays as it was.
    if (!refusal) this.charts.set(key, taken?.content);
    this.#stale.set(key, vanished);
  }

  #resolve(key: string, vanished: boolean): void {
    const recipe = this.charts.contentsOf(key)?.recipe;
    if (recipe) return this.manifests.set(key, this.isWaiting ? undefined : recipe, vanished);
    const { hubNamespace, tenantKinds } = this.#rules;
    const plain = this.#plain.get(key);
    const packed = [...this.envelopes.offers(key), ...this.charts.offers(key)];
    const offers = ranked(plain, packed);
    const [chosen] = offers;
    const refusal = packed.find((offer) => offer.refusal)?.refusal;
    const privilege = privilegeRule(this.#placement, key, tenantKinds);
    const rule = (chosen ?? refusal) && (brokenRule(this.#placement, key, hubNamespace) ?? privilege);
    const rival = offers.find(({ digest }) => digest !== chosen?.digest);
    // Nearly every namespace holds a RoleBinding or a quota that an admin put there, and "*" does not mean those.
    const passedOver = privilege && plain?.match === "wildcard" && offers.length === 1;
    const message = (!passedOver && rule) || refusal;
    const unfit = chosen?.digest === plain?.content.manifest.digest ? plain?.content.refusal : undefined;
    const isSent = chosen && !rule && !unfit;
    const isAwaited = !isSent && Boolean(message ?? unfit) && comesFirst(chosen ?? packed[0]?.manifest);
    this.#refusedHooks[isAwaited ? "add" : "delete"](key);
    const note = (reason: string, text: string): unknown =>
      this.#problems.set(key, problemWith(key, reason, isAwaited ? `${text}; ${AWAITED}` : text));
    if (message) note(REASON.notAllowed, message);
    else if (unfit && !rule)
      note(REASON.overLimit, `it is not sent, and members keep the version that they have: ${unfit}`);
    else if (chosen && rival) note(REASON.conflict, describeConflict(chosen, rival));
    else this.#problems.delete(key);
    if (isSent) this.intended.set(key, chosen);
    else this.intended.delete(key);
    this.manifests.set(key, this.isWaiting ? undefined : this.intended.get(key), vanished);
  }
}
