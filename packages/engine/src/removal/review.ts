import { approvedRemovals } from "@fleetward/shared/api/approvals";
import type { Placement } from "@fleetward/shared/api/placement";
import { isDivided, type Share } from "@fleetward/shared/api/replicas";
import { firstBound, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import { kindOfKey } from "@fleetward/shared/kube/object-key";
import type { Target } from "../render/target.ts";
import { DEPENDENCY } from "../objects/manifest-set.ts";
import type { Absence, Selection } from "../select/selection.ts";
import type { DeliveryState } from "./delivery-state.ts";
import type { MemberObjects } from "./member-objects.ts";
import { arrivedAfter, type Counted } from "./losses.ts";
import {
  awaitingShares,
  isSticky,
  planRemoval,
  SETTLE_MS,
  type RemovalPlan,
  type Unwanted,
} from "./removal.ts";

/** What the API server says, as against the caches, of the unwanted objects that were there when it was asked. */
export interface Evidence {
  keys: string[];
  servedSince: Map<string, number>;
}

export function whyAbsent(
  { member, target, memberObjects, held }: DeliveryState,
  selection: Selection,
  key: string,
  ofOrigins?: Map<string, Absence>,
): Unwanted["absence"] {
  if (target?.rendering.awaitingShare.has(key)) return "undecided";
  const sent = memberObjects.get(key);
  // Only an object that was sent as a dependency can be unneeded. One that was selected counts as unmatched below.
  if (target?.rendering.strands(key) && sent?.origin === DEPENDENCY)
    return sent.sourceCreated === undefined ? "stranded" : "unneeded";
  // An override that omits too much is as likely a mistake as a selector that matches too little.
  if (target?.rendering.omits(key)) return "unmatched";
  const live = selection.manifests.get(key);
  if (!live) return selection.whyAbsent(key, sent?.origin, ofOrigins);
  // A chart has it for other members only.
  if (target?.source === selection.manifests ? target.rendering.lacks(key) : live.on?.(member) === "absent")
    return selection.awaitsCharts ? "undecided" : "dropped";
  // The hub has the object and the member's revision does not. Either the member went back to before the object, or
  // the object left and has returned, as when a typo is put right, and a revision with it is on its way.
  const wentBack = !held.has(key) && (sent?.since ?? 0) > (target?.revisionCreated ?? Infinity);
  if (!wentBack) return "undecided";
  // A revision from before a member joined lacks the dependencies that only that member's overrides name.
  return target?.rendering.renderInputs.ownDependencies && target.rendering.needs(key)
    ? "needed"
    : "discarded";
}

/** The unwanted objects that a review could remove or hold anew, and whether the stored record is needed to judge them. */
export function toReview(
  delivery: DeliveryState,
  selection: Selection,
): { keys: string[]; needsRecord: boolean } {
  const { memberObjects, held } = delivery;
  const absenceOf = (key: string): Unwanted["absence"] => whyAbsent(delivery, selection, key);
  const ofOrigins = new Map<string, Absence>();
  const mayGo = (key: string): boolean =>
    !isSticky(held.get(key)) ||
    (["unmatched", "dropped", "ineligible", "stranded", "needed"].includes(held.get(key) ?? "") &&
      ["deleted", "discarded"].includes(whyAbsent(delivery, selection, key, ofOrigins)));
  const keys = [...memberObjects.unwanted].filter(mayGo);
  // Only a deletion that this process saw needs no record. Anything else may be what a restore looks like.
  const witnessed = (key: string): boolean =>
    absenceOf(key) === "deleted" && memberObjects.get(key)?.sourceCreated !== undefined;
  const needsRecord = keys.some((key) => !held.has(key) && absenceOf(key) !== "undecided" && !witnessed(key));
  return { keys, needsRecord };
}

export function describeUnwanted(
  delivery: DeliveryState,
  selection: Selection,
  evidence: Evidence,
): Unwanted[] {
  const { memberObjects } = delivery;
  const [asked, ofOrigins] = [new Set(evidence.keys), new Map<string, Absence>()];
  return [...memberObjects.unwanted].map((key): Unwanted => {
    const [sent, recorded] = [memberObjects.get(key), memberObjects.isRecorded(key)];
    const object = { key, recorded, origin: sent?.origin };
    if (!sent || !asked.has(key)) return { ...object, absence: "undecided" };
    const absence = whyAbsent(delivery, selection, key, ofOrigins);
    if (absence !== "deleted") return { ...object, absence };
    const served = evidence.servedSince.get(kindOfKey(key));
    if (served === undefined) return { ...object, absence: "undecided" };
    return { ...object, absence: served > (sent.sourceCreated ?? sent.since) ? "kindGone" : absence };
  });
}

/** The objects that a member keeps, and which of them came with the change that made the unwanted objects. */
function describeRemaining({ memberObjects, lastMovement }: DeliveryState, { manifests }: Target): Counted[] {
  const sentAt = (key: string): number => memberObjects.get(key)?.sentAt ?? 0;
  const after = arrivedAfter(lastMovement, [...memberObjects.unwanted].map(sentAt));
  return [...manifests.values()].map(({ key, origin }) => ({ origin, isNew: sentAt(key) > after }));
}

interface Findings {
  target: Target;
  selection: Selection;
  evidence: Evidence;
  /** The objects that another placement has yet to send. */
  awaited: ReadonlySet<string>;
  placement: Placement | undefined;
  shares: readonly Share[] | undefined;
  binding: ResourceBinding;
  now: number;
}

/** What to remove now, what to hold for a person, and whether some objects are yet to be judged. */
export function decideRemoval(
  delivery: DeliveryState,
  { target, selection, evidence, awaited, placement, shares, binding, now }: Findings,
): RemovalPlan & { inheritsHold: boolean } {
  const { memberObjects, inheritsHold, lastMovement } = delivery;
  const unwanted = awaitingShares(
    describeUnwanted(delivery, selection, evidence).map((one) => ({ ...one, awaited: awaited.has(one.key) })),
    (isDivided(placement?.spec ?? {}) && shares) || [],
    (key) => target.rendering.omits(key) || target.rendering.lacks(key),
  );
  const { remove, held, peaks, waiting } = planRemoval(unwanted, {
    remaining: () => describeRemaining(delivery, target),
    settled: lastMovement + SETTLE_MS <= now,
    peaks: delivery.peaks,
    now,
    held: delivery.held,
    inheritsHold,
  });
  const approvals = approvedRemovals(placement);
  const isApproved = approvals.length > 0 && approvals.includes(memberObjects.tokenFor(binding, held.keys()));
  const approved = isApproved ? [...held.keys()].filter((key) => !awaited.has(key)) : [];
  for (const key of approved) held.delete(key);
  return {
    remove: [...remove, ...approved],
    held,
    // An approval accepts the new size, so what was lost before no longer counts.
    peaks: approved.length > 0 ? [] : peaks,
    inheritsHold: inheritsHold && waiting,
    waiting,
  };
}

/** The objects that a withdrawal must leave: those from before this binding, which this hub never placed. */
export function fromBeforeBinding(memberObjects: MemberObjects, binding: ResourceBinding): string[] {
  const created = firstBound(binding);
  const older = memberObjects.entries().filter(([, { since }]) => since < created);
  return [...older].flatMap(([key]) => (memberObjects.isRecorded(key) ? [] : key));
}
