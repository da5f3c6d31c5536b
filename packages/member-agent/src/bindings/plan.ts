import type { Receipt } from "@fleetward/shared/api/applied-binding";
import type { OnRemove, Policy } from "@fleetward/shared/api/policy";
import { sortedBy } from "@fleetward/shared/data/order";
import { mostCautious } from "@fleetward/shared/kinds/removal";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import type { Delivered } from "@fleetward/shared/link/protocol";
import type { PlacementMark, Marks } from "../objects/marks.ts";

/** What one placement wants of one object. */
export interface Intent extends PlacementMark {
  /** Absent when the placement is known only from the object's marks. */
  delivered?: Delivered | undefined;
  /** Set while the manifest is one from the stored copy that the hub has not confirmed. */
  restored?: boolean;
  /** Set when the manifest is the one that the object had, because the hub's latest waits for its turn. */
  former?: boolean;
  /** Set when the hub has asked to remove the object, to the policy to remove it by. */
  removal?: OnRemove | undefined;
  policy?: Policy | undefined;
  receipt?: Receipt | undefined;
}

/** Whether an assignment asks for the object to exist. */
export function wantsObject({ delivered, removal }: Intent): boolean {
  return delivered !== undefined && removal === undefined;
}

export interface PlacePlan {
  action: "place";
  marks: Marks;
  /** Absent when the content stays as it is, because the winning placement's manifest is not known. */
  manifest: KubeObject | undefined;
  /** The placements that want this content. Any other that stays is in conflict with them. */
  served: string[];
}

export type Plan = PlacePlan | { action: "remove"; policy: OnRemove } | { action: "none" };

/** Decides whose content an object gets. Placements that are already on it win, and then the first in `intents`. */
export function planObject(hub: string, intents: readonly Intent[], current: Marks | undefined): Plan {
  const held = (current?.placedBy ?? []).map(
    (mark): Intent => intents.find(({ placement }) => placement === mark.placement) ?? mark,
  );
  const staying = held.filter(({ removal }) => !removal);
  const newcomers = intents.filter((intent) => !held.includes(intent) && !intent.removal && intent.delivered);
  const removals = held.flatMap(({ removal }) => removal ?? []);
  const policy = mostCautious([current?.onRemove, ...removals]);
  const wanted = ({ delivered }: Intent): string => delivered?.digest ?? current?.digest ?? "";

  // Shared content changes only once no placement on it wants it any more, so two placements cannot make it flap.
  const winner = staying.find((intent) => wanted(intent) === current?.digest) ?? staying[0] ?? newcomers[0];
  if (!winner) return removals.length > 0 && policy ? { action: "remove", policy } : { action: "none" };

  const digest = wanted(winner);
  const served = [...staying, ...newcomers].filter((intent) => wanted(intent) === digest);
  const placedBy = sortedBy(new Set([...staying, ...served]), ({ placement }) => placement);
  return {
    action: "place",
    marks: {
      hub,
      digest,
      placedBy: placedBy.map(({ placement, since, origin }) => ({ placement, since, origin })),
      onRemove: policy === "DeleteAll" ? undefined : policy,
      provenance: current?.provenance,
    },
    manifest: served.find(({ delivered }) => delivered)?.delivered?.manifest,
    served: served.map(({ placement }) => placement),
  };
}
