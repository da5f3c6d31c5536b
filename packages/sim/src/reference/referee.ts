import {
  CANARY,
  countOf,
  KINDS,
  MEMBERS,
  namespaceOf,
  OBJECTS,
  placementFor,
  PRIVATE,
  withoutSlips,
  type Wishes,
} from "./wishes.ts";

/** What a member has of one of the user's objects. */
export interface Copy {
  version: number;
  team: string | undefined;
  isBroken: boolean;
  isManaged: boolean;
  replicas: number | undefined;
  tuning: number | undefined;
  /** The password that its chart generated. */
  generated: string | undefined;
}

export type Survey = (member: string, id: string) => Copy | undefined;

/** Names the promise that was broken, and how. */
export type Breach = (promise: string, how: string) => void;

const PLACES = MEMBERS.flatMap((member) =>
  OBJECTS.map((id) => ({ member, id, place: `${id} on ${member}` })),
);

/**
 * Judges each thing that an agent does, as it happens. An agent may act on what was true a while ago, so what has been
 * allowed stays allowed until the fleet has settled.
 */
export class Referee {
  readonly #survey: Survey;
  readonly #breach: Breach;
  /** These sets hold `ID on MEMBER`. */
  #deletable = new Set<string>();
  /** Unwanted through a slip, and so deletable once a person has approved. Each has the other teams that it had before. */
  #held = new Map<string, Set<string | undefined>>();
  /** The teams that each has been labelled for since the fleet settled. */
  readonly #teams = new Map<string, Set<string | undefined>>();
  /** The latest version that each has been given. */
  readonly #reached = new Map<string, number>();
  /** The namespaces in which the user has asked for an older version. */
  readonly #goingBack = new Set<string>();
  /** The members on which an agent may have cause to let go of an object: after a leave, or a restore of the hub. */
  readonly #mayRelease = new Set<string>();
  #generated: string | undefined;
  #approvedVersion = 0;
  #isOmissionLifted = false;
  #wasRestored = false;

  constructor(survey: Survey, breach: Breach) {
    this.#survey = survey;
    this.#breach = breach;
  }

  /** Call it before the user's write. */
  wished(wishes: Wishes): void {
    const meant = withoutSlips(wishes);
    for (const { member, id, place } of PLACES) {
      const [team, teams] = [
        meant.objects[id]?.team,
        this.#teams.get(place) ?? new Set<string | undefined>(),
      ];
      this.#teams.set(place, teams.add(team));
      if (!placementFor(meant, member, id)) this.#deletable.add(place);
      else if (!placementFor(wishes, member, id))
        this.#held.set(place, teams.difference(new Set([team])).union(this.#held.get(place) ?? new Set()));
    }
  }

  approvedRemovals(namespace: string): void {
    for (const place of this.#held.keys()) if (namespaceOf(place) === namespace) this.#deletable.add(place);
  }

  approvedStage(latestVersion: number): void {
    this.#approvedVersion = Math.max(this.#approvedVersion, latestVersion);
  }

  leaves(member: string): void {
    this.#mayRelease.add(member);
  }

  liftedOmission(): void {
    this.#isOmissionLifted = true;
  }

  askedToGoBack(...namespaces: string[]): void {
    for (const namespace of namespaces) this.#goingBack.add(namespace);
  }

  /** A backup holds the removals that are under way. Gives a function to call when it is restored. */
  backedUp(isWithdrawing: (member: string, namespace: string) => boolean): () => void {
    const underWay = PLACES.filter(
      ({ member, id, place }) =>
        this.#deletable.has(place) &&
        (this.#survey(member, id)?.isManaged || isWithdrawing(member, namespaceOf(id))),
    );
    return () => {
      this.#wasRestored = true;
      for (const { place } of underWay) this.#deletable.add(place);
      this.askedToGoBack(...OBJECTS.map(namespaceOf));
      for (const member of MEMBERS) this.#mayRelease.add(member);
    };
  }

  settled(wishes: Wishes): void {
    this.#deletable = new Set();
    this.#held = new Map();
    this.#teams.clear();
    this.#goingBack.clear();
    this.#reached.clear();
    for (const { member, id, place } of PLACES) {
      const copy = this.#survey(member, id);
      if (!copy?.isManaged) continue;
      this.#reached.set(place, copy.version);
      this.#teams.set(place, new Set([copy.team]));
    }
    this.wished(wishes);
  }

  /** For the text of each status that the hub writes. */
  said(status: string): void {
    if (!this.#wasRestored && status.includes("before it was restored"))
      this.#breach("no restore is imagined", "a placement waits for the rest of a restore that never was");
  }

  sent(member: string, id: string): void {
    if (id === PRIVATE && member !== CANARY && !this.#isOmissionLifted)
      this.#breach("no omitted object is sent", `${id} was sent to ${member}`);
  }

  wrote(
    member: string,
    id: string,
    before: Copy | undefined,
    { version, isBroken, isManaged, generated }: Copy,
  ): void {
    const place = `${id} on ${member}`;
    if (generated !== undefined && generated !== (this.#generated ??= generated))
      this.#breach("generated values stay", `${place} got another password`);
    const reached = this.#reached.get(place) ?? 0;
    const isStaged = namespaceOf(id) === "staged";
    const isReleased = before?.isManaged && !isManaged && KINDS[id] !== "PersistentVolumeClaim";
    if (isReleased && !this.#mayRelease.has(member))
      this.#breach("what is removed is deleted", `${place} was left running`);
    if (!isManaged && isStaged) this.#reached.delete(place);
    if (!isManaged || (before?.isManaged && before.version === version)) return;
    this.#reached.set(place, Math.max(reached, version));
    if (version < reached && !this.#goingBack.has(namespaceOf(id)))
      this.#breach("no member goes back unasked", `${place} went from version ${reached} to ${version}`);
    if (!isStaged || member === CANARY) return;
    if (version > this.#approvedVersion)
      this.#breach("no gate is skipped", `${place} got version ${version}, which nobody approved`);
    if (isBroken)
      this.#breach("no gate is skipped", `${place} got version ${version}, which was never healthy`);
  }

  /** For any object in the user's namespaces, and for those namespaces. */
  deleted(member: string, id: string, team?: string): void {
    const place = `${id} on ${member}`;
    // A member that comes back to a rollout gets the last good revision, which may be older than the one that it had.
    if (namespaceOf(id) === "staged") this.#reached.delete(place);
    if (KINDS[id] === "PersistentVolumeClaim" || !id.includes("/"))
      return this.#breach("no volume goes", `${place} was deleted`);
    // One object that is labelled for a lost placement is a small loss to the placement that had it.
    const isRelabelled = team !== undefined && this.#held.get(place)?.has(team);
    if (!this.#deletable.has(place) && !isRelabelled && !this.#isReplaced(member, id))
      this.#breach("nothing is deleted unasked", `${place} was deleted`);
  }

  /** A placement with a count may leave a member at any time, but only for another. */
  #isReplaced(member: string, id: string): boolean {
    const count = countOf(id);
    if (count === undefined) return false;
    const others = MEMBERS.filter((other) => other !== member);
    const mayBeShort = others.some((other) => this.#deletable.has(`${id} on ${other}`));
    const needed = mayBeShort ? 1 : count;
    return others.filter((other) => this.#survey(other, id)).length >= needed;
  }
}
