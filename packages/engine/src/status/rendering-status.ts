import { firstProblems, MAX_PROBLEMS, type Problem } from "@fleetward/shared/api/conditions";
import { CONDITION, REASON } from "@fleetward/shared/api/names";
import {
  MAX_HELD_LISTED,
  type BindingStatus,
  type ResourceBinding,
} from "@fleetward/shared/api/resource-binding";
import { firstBy } from "@fleetward/shared/data/order";
import { counted } from "@fleetward/shared/data/plural";
import { describeKey, describeKind, kindOfKey } from "@fleetward/shared/kube/object-key";
import { problemWith } from "../objects/problem.ts";
import type { DeliveryState } from "../removal/delivery-state.ts";
import type { HoldCause } from "../removal/removal.ts";
import type { Target } from "../render/target.ts";
import { findingFrom, unlessEmpty } from "./findings.ts";
import type { BindingPart } from "./whole-status.ts";

const HOLD_MESSAGES: Record<HoldCause, string> = {
  ineligible:
    "it can no longer be placed (a controller now owns it on the hub, or tenants.allowKinds lost its kind), and it keeps running; undo that",
  unneeded: "an object whose removal is held may still use it, so it stays; put that right",
  needed:
    "the member's revision lacks it but still refers to it, so it stays; roll out a revision that has it",
  stranded:
    "nothing that this member is sent refers to it after its overrides, and it stays; select it in spec.resources to keep it",
  unmatched:
    "it stopped matching spec.resources, or is omitted, along with most or all of the rest, and keeps running; correct the selector, the labels or the override",
  dropped: "it left its envelope or pack along with most or all of the rest, and keeps running; put it back",
  kindGone:
    "the hub stopped serving its kind, and it keeps running; restore the kind and the object on the hub",
  unrecorded: "this hub has no record of sending it, and it keeps running; restore it on the hub",
};

type HeldRemoval = BindingStatus["heldRemoval"];

function heldProblems(held: ReadonlyMap<string, HoldCause>): Problem[] {
  const first = firstBy(held, MAX_PROBLEMS, ([key]) => describeKey(key));
  const describe = ([key, cause]: [string, HoldCause]): Problem =>
    problemWith(key, REASON.removalHeld, `${HOLD_MESSAGES[cause]}, or run \`fleetward approve\``);
  return firstProblems(first.map(describe));
}

/** What is held is learnt from the member, so after a restart the status stands until the member has answered. */
function heldRemovalOf(delivery: DeliveryState, target: Target, binding: ResourceBinding): HeldRemoval {
  const { held, memberObjects, inheritsHold } = delivery;
  const [shown, wholeMember] = [binding.status?.heldRemoval, Boolean(binding.spec.held)];
  if (wholeMember ? !memberObjects.known && shown?.wholeMember : inheritsHold) return shown;
  if (!wholeMember && held.size === 0) return undefined;
  const all = memberObjects.known ? memberObjects : target.manifests;
  const keys = [...(wholeMember ? all : held).keys()].sort();
  // Rare kinds come first, so that a StatefulSet is not lost among a hundred ConfigMaps.
  const byKind = [...Map.groupBy(keys, kindOfKey)].sort(([, a], [, b]) => a.length - b.length);
  const counts = byKind.map(([kind, some]) => [describeKind(kind), some.length] as const);
  return {
    token: memberObjects.tokenFor(binding, keys),
    wholeMember,
    count: keys.length,
    kinds: counts.length > 0 ? Object.fromEntries(counts) : undefined,
    objects: byKind.flatMap(([, some]) => some).slice(0, MAX_HELD_LISTED),
  };
}

/** The hub's part of a binding's status: what its member should run, and what is held back. */
export function rendererPart(delivery: DeliveryState, target: Target, binding: ResourceBinding): BindingPart {
  const { held, peaks, memberObjects, inheritsHold } = delivery;
  const inherited = binding.status?.renderProblems?.filter(({ reason }) => reason === REASON.removalHeld);
  const [heldRemoval, unrendered] = [heldRemovalOf(delivery, target, binding), target.rendering.problems()];
  const problems = [...(inheritsHold ? (inherited ?? []) : heldProblems(held)), ...firstProblems(unrendered)];
  const fine = { reason: REASON.rendered, message: counted(target.manifests.size, "object") };
  return {
    fields: {
      desiredDigest: target.digest,
      contentDigest: target.contentDigest === target.digest ? undefined : target.contentDigest,
      objects: target.manifests.size,
      sentThrough: memberObjects.sentThrough(),
      heldRemoval,
      peaks: unlessEmpty(peaks),
      renderProblems: unlessEmpty(firstProblems(problems)),
    },
    findings: [
      findingFrom(CONDITION.rendered, problems, (heldRemoval?.count ?? 0) + unrendered.length, fine),
    ],
  };
}
