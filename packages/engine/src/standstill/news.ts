// What is new to a member that is held still. The rest may be sent again, so that the member can go on repairing drift.
import type { Policy } from "@fleetward/shared/api/policy";
import { digestJson } from "@fleetward/shared/data/digest";
import type { Manifest } from "../objects/manifest-set.ts";
import type { MemberObject } from "../removal/member-objects.ts";

/** `isApplied` says that the member once applied the whole target. It stands in for what an earlier agent does not tell. */
export function isNewManifest(
  { digest, origin }: Pick<Manifest, "digest" | "origin">,
  held: Pick<MemberObject, "digest" | "had" | "origin"> | undefined,
  isApplied: boolean,
): boolean {
  if (!held || held.origin !== origin) return true;
  const version = held.digest || held.had;
  return version === undefined ? !isApplied : version !== digest;
}

/** `held` is the digest of the policy that the member has, if that is known. */
export function isNewPolicy(policy: Policy, held: string | undefined, isApplied: boolean): boolean {
  return !isApplied && held !== digestJson(policy);
}
