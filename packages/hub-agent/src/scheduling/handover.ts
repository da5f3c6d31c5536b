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
