// The objects of a placement that is over a limit are not known, and may stay so for long. This bounds what they can be.
import { hasWildcard } from "@fleetward/shared/api/glob";
import type { Placement } from "@fleetward/shared/api/placement";
import { kindOfKey, parseObjectKey } from "@fleetward/shared/kube/object-key";
import { DEPENDENCY_KINDS, ENVELOPE_KINDS } from "../select/eligibility.ts";

const ANY = "*";

const widen = (pattern = ANY): string => (hasWildcard(pattern) ? ANY : pattern);

function entriesOf({ metadata, spec }: Placement): Set<string> {
  const entries = new Set<string>();
  for (const selector of spec.resources) {
    const [namespace, kind] = [metadata.namespace ?? widen(selector.namespace), widen(selector.kind)];
    entries.add(`${namespace} ${kind} ${widen(selector.name)}`);
    if (kind === ANY || ENVELOPE_KINDS.some((one) => one.endsWith(`/${kind}`)))
      entries.add(`${namespace} ${ANY} ${ANY}`);
    if (spec.dependencies !== false) entries.add(`${namespace} dependencies`);
  }
  return entries;
}

/**
 * Whether an object could be among a placement's, without trying a pattern or a label: each is taken to match. An
 * envelope counts only for its own namespace, or one such placement would hold up every removal in the fleet.
 */
export function withinReachOf(placement: Placement): (key: string) => boolean {
  const entries = entriesOf(placement);
  return (key) => {
    const { namespace, kind, name } = parseObjectKey(key);
    const rests = [`${kind} ${name}`, `${kind} ${ANY}`, `${ANY} ${ANY}`];
    if (DEPENDENCY_KINDS.includes(kindOfKey(key))) rests.push("dependencies");
    return rests.some((rest) => entries.has(`${namespace} ${rest}`) || entries.has(`${ANY} ${rest}`));
  };
}
