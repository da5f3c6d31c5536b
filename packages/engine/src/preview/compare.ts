import { isChart } from "@fleetward/shared/api/chart";
import type { Problem } from "@fleetward/shared/api/conditions";
import { policyOf, type Policy } from "@fleetward/shared/api/policy";
import { canonicalJson, sameJson } from "@fleetward/shared/data/json";
import { isLarge, type Counted } from "../removal/losses.ts";
import { planRemoval, type Unwanted } from "../removal/removal.ts";
import { DEPENDENCY, inStageOrder, type Manifest } from "../objects/manifest-set.ts";
import type { Plan } from "./plan.ts";
import { problemsOf } from "./problems.ts";

export interface ObjectChange {
  key: string;
  /** With `remove`, the hub tells the member to remove it. Whether that deletes the object is the member's decision. */
  action: "add" | "change" | "remove" | "hold";
  before?: Manifest | undefined;
  after?: Manifest | undefined;
}

export interface MemberChange {
  member: string;
  /** `held` is a member that is no longer picked, but keeps its objects until a person approves. */
  membership: "kept" | "gained" | "lost" | "held";
  objects: ObjectChange[];
  policy?: { before: Policy; after: Policy };
  /** Those that are new, or that keep a change from the member. */
  problems: Problem[];
  /** Those that end. */
  resolved: Problem[];
}

/** A member's last good version of an object that fails to render is not stored, so the source stands in for it. */
function manifestsOf(plan: Plan | undefined, member: string): Map<string, Manifest> {
  const rendering = plan?.renderings.get(member);
  if (!plan || !rendering) return new Map();
  const keys = inStageOrder([...rendering.manifests.keys(), ...rendering.failures.keys()].sort()).filter(
    (key) => !isChart(key),
  );
  const manifests = keys.flatMap(
    (key) => rendering.manifests.get(key) ?? plan.selection.manifests.get(key) ?? [],
  );
  return new Map(manifests.map((manifest) => [manifest.key, manifest]));
}

function removals(gone: Manifest[], left: Counted[], after: Plan, member: string): ObjectChange[] {
  const rendering = after.renderings.get(member);
  const whyAbsent = ({ key, origin }: Manifest): Unwanted["absence"] => {
    if (rendering?.strands(key) && origin === DEPENDENCY) return "unneeded";
    if (rendering?.lacks(key)) return "dropped";
    return rendering?.omits(key) ? "unmatched" : after.selection.whyAbsent(key, origin);
  };
  const extras = gone.map((one) => ({ ...one, recorded: true, absence: whyAbsent(one) }));
  const plan = planRemoval(extras, {
    remaining: () => left,
    peaks: [],
    now: 0,
    settled: true,
    held: new Map(),
    inheritsHold: false,
  });
  const removed = new Set(plan.remove);
  return gone
    .filter(({ key }) => removed.has(key) || plan.held.has(key))
    .map((before) => ({ key: before.key, action: removed.has(before.key) ? "remove" : "hold", before }));
}

function objectChanges(before: Plan | undefined, after: Plan, member: string): ObjectChange[] {
  // What a waiting placement last sent is not known, and most often it has sent nothing.
  const was = manifestsOf(before?.holds.length ? undefined : before, member);
  const is = manifestsOf(after, member);
  const sent = [...is.values()]
    .filter(({ key, digest }) => was.get(key)?.digest !== digest)
    .map((manifest): ObjectChange => {
      const old = was.get(manifest.key);
      return { key: manifest.key, action: old ? "change" : "add", before: old, after: manifest };
    });
  const barred = after.renderings.get(member)?.barred;
  const gone = [...was.values()].filter(({ key }) => !is.has(key) && !barred?.has(key));
  const left = [...is.values()].map(({ key, origin }) => ({ origin, isNew: !was.has(key) }));
  return [...sent, ...removals(gone, left, after, member)];
}

function without(problems: Problem[], others: Problem[]): Problem[] {
  const known = new Set(others.map((problem) => canonicalJson(problem)));
  return problems.filter((problem) => !known.has(canonicalJson(problem)));
}

function picked(before: Plan | undefined, after: Plan, member: string): MemberChange[] {
  const kept = before?.renderings.has(member) ? before : undefined;
  const [had, has] = [problemsOf(before, member), problemsOf(after, member)];
  const policies = kept && { before: policyOf(kept.placement.spec), after: policyOf(after.placement.spec) };
  const change: MemberChange = {
    member,
    membership: kept ? "kept" : "gained",
    objects: objectChanges(before, after, member),
    policy: policies && !sameJson(policies.before, policies.after) ? policies : undefined,
    problems: without(has, had),
    resolved: without(had, has),
  };
  if (kept && !change.policy && change.objects.length + change.problems.length + change.resolved.length === 0)
    return [];
  const blocked = after.holds.length > 0 || after.renderings.get(member)?.failures.size;
  return [blocked ? { ...change, objects: [], policy: undefined, problems: has } : change];
}

/** What would happen on each member if a placement went from one plan to the other. */
export function compare(before: Plan | undefined, after: Plan): MemberChange[] {
  const leaving = [...(before?.renderings.keys() ?? [])].filter((member) => !after.renderings.has(member));
  const arrived = [...after.renderings.keys()].filter((member) => !before?.renderings.has(member)).length;
  const held = isLarge({ left: after.renderings.size, leaving: leaving.length, arrived });
  const lost = leaving.map((member): MemberChange => ({
    member,
    membership: held ? "held" : "lost",
    objects: [...manifestsOf(before, member)].map(([key, manifest]) => ({
      key,
      action: held ? "hold" : "remove",
      before: manifest,
    })),
    problems: [],
    resolved: [],
  }));
  return [...[...after.renderings.keys()].flatMap((member) => picked(before, after, member)), ...lost];
}
