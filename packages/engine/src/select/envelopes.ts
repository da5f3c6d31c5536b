import type { Problem } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import { sameJson } from "@fleetward/shared/data/json";
import { IncompletePack } from "@fleetward/shared/envelope/open";
import type { Reach } from "@fleetward/shared/envelope/reach";
import { messageOf } from "@fleetward/shared/errors";
import type { Catalog } from "@fleetward/shared/kube/discovery";
import { describeKey, kindOfKey, parseObjectKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { MIB } from "@fleetward/shared/manifests/limits";
import { filterInSteps, type Steps } from "@fleetward/shared/runtime/slices";
import { problemWith } from "../objects/problem.ts";
import { envelopeDigest } from "./unchecked.ts";
import { beyondReach, SECRETS_NOT_CHECKED, type HubRules } from "../objects/envelope-rules.ts";
import type { Manifest } from "../objects/manifest-set.ts";
import type { Content } from "./source.ts";
import { fits, MAX_UNPACKED, NoRoom, unpack, type Size, type Unpacked } from "../objects/unpack.ts";

const OVER_TOTAL: Problem = {
  reason: REASON.overLimit,
  message: `the placement's envelopes and packs hold more than the limit of ${MAX_UNPACKED.bytes / MIB} MiB or ${MAX_UNPACKED.objects.toLocaleString("en-US")} objects in all; split the placement`,
};

type Envelope = NonNullable<Content["envelope"]>;

/** What a head and its parts must agree on. The reach decides who could write them, so no one else's part fits. */
type Version = [digest: string | undefined, reach: Reach];

function versionOf({ role, reach }: Envelope): Version {
  return [role.role === "whole" ? undefined : role.digest, reach];
}

function isPartOf(origin: string, version: Version | undefined, envelope: Envelope | undefined): boolean {
  if (envelope?.role.role !== "part" || envelope.role.head !== origin) return false;
  // The empty Secret of a pack that has no Secrets belongs to no version.
  if (envelope.role.digest === "") return false;
  return !version || sameJson(version, versionOf(envelope));
}

/** One envelope's version of an object. */
export interface Offer {
  manifest: Manifest;
  /** What the guard made sure of. An admin is a writer of ClusterPlacements. */
  writer: "admin" | "tenant" | "unchecked";
  /** Why the envelope may not carry it. */
  refusal: string | undefined;
}

interface Opened {
  /** The last contents that could be read. They stay in force while there is a problem. */
  good?: Unpacked | undefined;
  /** The head or whole envelope that they came from. */
  from?: { version: Version; reach: Reach; hasSecretParts: boolean; isUnchecked: boolean } | undefined;
  /** What was last tried, so that an envelope is not opened again for nothing. */
  tried?: { inputs: string; catalog: Catalog } | undefined;
  problem?: Problem | undefined;
  /** The size of what was last tried, if there was no room for it. */
  refused?: Size | undefined;
}

/** The envelopes and packs of one placement, by the key of the envelope or of the pack's head. */
export class Envelopes {
  readonly #opened = new Map<string, Opened>();
  readonly #parts = new Map<string, Content>();
  readonly #heads = new Map<string, Content>();
  /** What the contents in force leave of the limit. */
  readonly #left = { ...MAX_UNPACKED };
  readonly #forTenant: boolean;
  readonly #rules: HubRules;
  /** Whether the placement's writer had to be allowed to read Secrets. */
  sendsSecrets = true;

  constructor(forTenant: boolean, rules: HubRules) {
    this.#forTenant = forTenant;
    this.#rules = rules;
  }

  /** Whether one of them has never been read. */
  get hasUnknown(): boolean {
    return this.#opened.values().some(({ good, problem }) => problem && !good);
  }

  /** The origins to `open` again: all, or those that were refused and that there is room for now. */
  due(all: boolean): string[] {
    return [...this.#opened].flatMap(([origin, state]) => (all || this.#fitsNow(state) ? origin : []));
  }

  /** Takes in a hub object that is, or was, an envelope. Gives the origins to `open` again. */
  set(key: string, content: Content | undefined): string[] {
    const roles = [this.#parts.get(key) ?? this.#heads.get(key), content].flatMap(
      (one) => one?.envelope?.role ?? [],
    );
    this.#parts.delete(key);
    this.#heads.delete(key);
    if (content?.envelope)
      (content.envelope.role.role === "part" ? this.#parts : this.#heads).set(key, content);
    return roles.map((role) => (role.role === "part" ? role.head : key));
  }

  /** Brings one origin up to date, and gives the keys of the contents that may have changed. */
  *open(origin: string, catalog: Catalog): Steps<string[]> {
    const state = this.#opened.get(origin) ?? {};
    const before = state.good;
    this.#opened.set(origin, state);
    const head = this.#heads.get(origin);
    if (head) yield* this.#read(origin, head, state, catalog);
    else if (this.#hasCurrentPart(origin, state)) {
      state.tried = state.refused = undefined;
      state.problem = incomplete(origin, "it is missing or not selected, but parts of its pack are");
    } else this.#opened.delete(origin);
    const after = this.#opened.get(origin)?.good;
    for (const what of ["bytes", "objects"] as const)
      this.#left[what] += (before?.size[what] ?? 0) - (after?.size[what] ?? 0);
    return before === after ? [] : [...(after?.manifests.keys() ?? []), ...(before?.manifests.keys() ?? [])];
  }

  /** The parts that a pack's head names. */
  parts(origin: string): string[] {
    const role = this.#heads.get(origin)?.envelope?.role;
    return role?.role === "head" ? role.parts : [];
  }

  /** The contents that are in force. */
  contentsOf(origin: string): Unpacked | undefined {
    return this.#opened.get(origin)?.good;
  }

  /** Every envelope's version of an object, in a stable order. */
  offers(key: string): Offer[] {
    return [...this.#opened.keys()].sort().flatMap((origin) => {
      const { good, from } = this.#opened.get(origin) ?? {};
      const manifest = good?.manifests.get(key);
      if (!manifest || !from) return [];
      const isWithheld = !this.sendsSecrets && from.hasSecretParts && kindOfKey(key) === "/Secret";
      const beyond = from.isUnchecked ? undefined : beyondReach(origin, from.reach, key, this.#rules);
      const writer = from.isUnchecked ? "unchecked" : from.reach === "cluster" ? "admin" : "tenant";
      return { manifest, writer, refusal: isWithheld ? SECRETS_NOT_CHECKED : beyond };
    });
  }

  /** The keys of all contents. */
  keys(): string[] {
    return [...this.#opened.values()].flatMap(({ good }) => [...(good?.manifests.keys() ?? [])]);
  }

  problems(): Problem[] {
    const states = [...this.#opened.values()];
    // A refused envelope has its own problem too, as has any that cannot be read, so that no revision lacks it.
    const total = states.some(({ refused }) => refused) ? [OVER_TOTAL] : [];
    return [...total, ...states.flatMap(({ problem }) => problem ?? [])];
  }

  /** Whether it is certain that an envelope no longer holds an object. Undefined if there is no such envelope. */
  hasDropped(origin: string, key: string): boolean | undefined {
    const state = this.#opened.get(origin);
    if (!state?.good?.unsure.size) return state && !state.problem;
    const { name, namespace } = parseObjectKey(key);
    const [unsure, twin] = [state.good.unsure, `${kindOfKey(key)}/${name}`];
    const mayBeRekeyed = unsure.has(twin) && !(namespace && unsure.get(twin));
    return !state.problem && !mayBeRekeyed;
  }

  #roomFor({ good }: Opened): Size {
    const { bytes = 0, objects = 0 } = good?.size ?? {};
    return { bytes: this.#left.bytes + bytes, objects: this.#left.objects + objects };
  }

  #fitsNow(state: Opened): boolean {
    return state.refused !== undefined && fits(state.refused, this.#roomFor(state));
  }

  /** A part that an earlier, larger pack left behind does not count. */
  #hasCurrentPart(origin: string, { from }: Opened): boolean {
    return this.#parts.values().some(({ envelope }) => isPartOf(origin, from?.version, envelope));
  }

  *#read(origin: string, head: Content, state: Opened, catalog: Catalog): Steps {
    if (!head.envelope) return;
    const { object, reach } = head.envelope;
    const version = versionOf(head.envelope);
    const parts = this.parts(origin).map((key) => ({ key, content: this.#parts.get(key) }));
    const inputs = [head, ...parts.map(({ content }) => content)].map((content) => content?.input).join();
    if (this.#fitsNow(state)) state.tried = undefined;
    if (state.tried?.inputs === inputs && (state.tried.catalog === catalog || !state.good?.unsure.size))
      return;
    state.tried = { inputs, catalog };
    state.refused = undefined;
    const lacking = parts.find(({ content }) => !isPartOf(origin, version, content?.envelope));
    if (lacking) {
      const cause = `its part ${describeKey(lacking.key)} is missing, or is from another version of the pack`;
      state.problem = incomplete(origin, cause);
      return;
    }
    try {
      const rest = parts.flatMap(({ content }) => content?.envelope?.object ?? []);
      state.good = yield* unpack([object, ...rest], this.#forTenant, catalog, this.#roomFor(state));
      const earlier = this.#rules.unchecked;
      const isChecked = (one: KubeObject): boolean => earlier.size === 0 || !earlier.has(envelopeDigest(one));
      const isUnchecked = (yield* filterInSteps([object, ...rest], isChecked)).length === 0;
      const hasSecretParts = rest.some(({ kind }) => kind === "Secret");
      state.from = { version, reach, isUnchecked, hasSecretParts };
      state.problem = undefined;
    } catch (error) {
      const message = `${messageOf(error)}; members keep its last good contents`;
      const reason = error instanceof IncompletePack ? REASON.packIncomplete : REASON.invalidEnvelope;
      state.refused = error instanceof NoRoom ? error.size : undefined;
      state.problem = problemWith(origin, reason, message);
    }
  }
}

function incomplete(origin: string, cause: string): Problem {
  const message = `${cause}; members keep the last whole pack until all of \`fleetward pack\`'s output is applied, or deleted`;
  return problemWith(origin, REASON.packIncomplete, message);
}
