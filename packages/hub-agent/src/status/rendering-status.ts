import { heldToken } from "@fleetward/shared/api/approvals";
import { firstProblems } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import { MAX_HELD_LISTED, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { Delivery } from "../delivery/delivery.ts";
import type { Target } from "../delivery/target.ts";
import { heldProblems, type Rendered } from "./binding-status.ts";

function listing(token: string | undefined, keys: Iterable<string>): Rendered["heldRemoval"] {
  const sorted = [...new Set(keys)].sort();
  return token && sorted.length > 0
    ? { token, count: sorted.length, objects: sorted.slice(0, MAX_HELD_LISTED) }
    : undefined;
}

/** What the hub has to say of a binding: what its member should run, and what is held back. */
export function describeRendering(delivery: Delivery, target: Target, binding: ResourceBinding): Rendered {
  const { held, holdings, inheritsHold } = delivery;
  const { spec, status } = binding;
  // What is held is learnt from the member, so after a restart the status stands until the member has answered.
  const inherited = (status?.renderProblems ?? []).filter(({ reason }) => reason === REASON.removalHeld);
  const someObjects = inheritsHold ? status?.heldRemoval : listing(delivery.heldToken(binding), held.keys());
  const unrendered = target.problems();
  return {
    digest: target.digest,
    objects: target.manifests.size,
    sentThrough: holdings.sentThrough(),
    heldRemoval: spec.held
      ? listing(heldToken(binding), [...target.manifests.keys(), ...holdings.extras])
      : someObjects,
    problems: [...(inheritsHold ? inherited : heldProblems(held)), ...firstProblems(unrendered)],
    problemCount: (someObjects?.count ?? 0) + unrendered.length,
  };
}
