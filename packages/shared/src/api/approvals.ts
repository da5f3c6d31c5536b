import { digestJson } from "../data/digest.ts";
import { ANNOTATION } from "./names.ts";
import type { Placement } from "./placement.ts";
import type { ResourceBinding } from "./resource-binding.ts";

/** Stands for one exact removal on one binding. Anything else that is held later gets another token. */
export function removalToken({ metadata }: ResourceBinding, what: unknown): string {
  return digestJson([metadata.uid, metadata.generation, what]).slice(0, 16);
}

/** The token of the removal that waits on a binding: that of the whole member, or else of some objects. */
export function heldToken(binding: ResourceBinding): string | undefined {
  const { spec, status } = binding;
  const current = !spec.withdraw && (status?.heldRemoval?.wholeMember ?? false) === (spec.held ?? false);
  return current ? status?.heldRemoval?.token : undefined;
}

export function approvedRemovals(placement: Placement | undefined): string[] {
  return placement?.metadata.annotations?.[ANNOTATION.approvedRemovals]?.split(",") ?? [];
}
