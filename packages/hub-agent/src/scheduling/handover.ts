import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { Standing } from "../status/standing.ts";

/** A picked member. Its standing is "unhealthy" while it has no binding. */
export interface Taker {
  member: string;
  standing: Standing;
  standIn: boolean;
}

/**
 * The picked members that those being replaced still wait for. None means that they may go. A member that has
 * nothing to do with the move does not hold it up, but with divided replicas every reachable one has a part in it.
 */
export function awaitedTakers(takers: readonly Taker[], divided: boolean): string[] {
  const anyHealthy = takers.some(({ standing }) => standing === "healthy");
  return takers
    .filter(({ standing }) => standing !== "healthy")
    .filter(({ standing, standIn }) => !anyHealthy || standIn || (divided && standing !== "unreachable"))
    .map(({ member }) => member);
}

type Status = ResourceBinding["status"];

/** What a handover waits for, however healthy the takers are, because they would not get the objects. */
export function awaitedObjects(replaced: readonly Status[], takers: readonly Status[]): string | undefined {
  if (replaced.some((status) => status?.heldRemoval)) return "its held removal is corrected or approved";
  // An empty replacement is healthy without taking anything over.
  const allEmpty = takers.length > 0 && takers.every((status) => status?.objects === 0);
  return allEmpty && replaced.some((status) => status?.applied)
    ? "its replacements have objects to run"
    : undefined;
}
