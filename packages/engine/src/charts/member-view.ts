import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import type { ManifestSet } from "../objects/manifest-set.ts";
import type { ResolvedEntry } from "../render/overrides/resolve.ts";
import type { MemberView } from "./service.ts";

export const NOT_REPORTED =
  "the member has not said which API versions it serves; wait until it connects, or upgrade its agent";

/** A member that a placement may run on, as its charts see it. */
export interface Recipient {
  entries: readonly ResolvedEntry[];
  view: MemberView;
}

export function viewOf({ metadata, status }: MemberCluster): MemberView {
  return { kubernetesVersion: status?.kubernetesVersion, apis: status?.apis, name: metadata.name };
}

/** The members whose names a source's charts go by. */
export function knownTo(source: ManifestSet): string[] {
  return [...source.charts].flatMap((key) => source.get(key)?.knows ?? []);
}

/** As much of a member as a source's charts read. Undefined if it has none. */
export function viewFor(source: ManifestSet | undefined, member: MemberCluster): MemberView | undefined {
  if (!source?.charts.size) return undefined;
  return { ...viewOf(member), name: knownTo(source).find((name) => name === member.metadata.name) };
}
