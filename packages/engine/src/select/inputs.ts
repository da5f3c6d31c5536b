import { matchesMember } from "@fleetward/shared/api/matching";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import type { Override } from "@fleetward/shared/api/override";
import type { Placement } from "@fleetward/shared/api/placement";
import { digestJson, SetDigest } from "@fleetward/shared/data/digest";
import { describeKind, kindKey } from "@fleetward/shared/kube/object-key";

const EMPTY = new SetDigest().toString();

/** A digest for each kind of the hub objects that a placement's outcome depends on. */
export class Inputs {
  readonly #byKind = new Map<string, SetDigest>();

  replace(kind: string, before: string | undefined, after: string | undefined): void {
    const digest = this.#byKind.get(kind) ?? new SetDigest();
    this.#byKind.set(kind, digest);
    digest.replace(before, after);
  }

  /** As `status.inputs` shows them. A kind with no objects is left out. */
  toRecord(): Record<string, string> {
    const entries = [...this.#byKind].map(
      ([kind, digest]) => [describeKind(kind), digest.toString()] as const,
    );
    return Object.fromEntries(entries.filter(([, digest]) => digest !== EMPTY));
  }
}

/** Each roll-up of a placement's status reads every member's digest, and a cached object never changes. */
export type MemberDigests = WeakMap<MemberCluster, string>;

/** The members that a placement matches, as far as they bear on it. */
export function memberInputs(
  placement: Placement,
  members: Iterable<MemberCluster>,
  known?: MemberDigests,
): Record<string, string> {
  const inputs = new Inputs();
  for (const member of members) {
    if (!matchesMember(placement.spec.clusters, member.metadata)) continue;
    const { uid, generation, labels } = member.metadata;
    const digest = known?.get(member) ?? digestJson([uid, generation, labels]);
    known?.set(member, digest);
    inputs.replace("fleetward.dev/MemberCluster", undefined, digest);
  }
  return inputs.toRecord();
}

/** Among a status's inputs, the kinds of the dependencies that only overrides name, separated by commas. */
export const NAMED_BY_OVERRIDES = "namedByOverrides";

/** Tells a reader who may not see every override, or the members, which digests it cannot work out for itself. */
export function overriddenInputs(kinds: readonly string[]): Record<string, string> {
  return kinds.length > 0 ? { [NAMED_BY_OVERRIDES]: kinds.join() } : {};
}

export function overrideInputs(overrides: readonly Override[]): Record<string, string> {
  const inputs = new Inputs();
  for (const { metadata, ...override } of overrides)
    inputs.replace(kindKey(override), undefined, digestJson([metadata.uid, metadata.generation]));
  return inputs.toRecord();
}

/** In `status.inputs`: the keys of the hub objects that Charts refer to, so that a reader need not render them. */
export const CHART_DEPENDENCIES = "chartDependencies";

export function chartDependenciesIn({ status }: Placement): string[] {
  return status?.inputs?.[CHART_DEPENDENCIES]?.split(",") ?? [];
}
