import type { Copy, Survey } from "./referee.ts";
import {
  countOf,
  HOME,
  MEMBERS,
  OBJECTS,
  placementFor,
  planOf,
  REPLICAS,
  type PlacementName,
  type Wishes,
} from "./wishes.ts";

function faultOf(wishes: Wishes, id: string, copy: Copy | undefined): string | undefined {
  if (!copy?.isManaged) return "is missing";
  if (copy.version !== wishes.objects[id]?.version)
    return `has version ${copy.version}, not ${wishes.objects[id]?.version}`;
  if (copy.team !== wishes.objects[id].team) return `has the team ${copy.team}`;
  if (copy.isBroken) return "is not healthy";
  if (/^(shop|charted)\//.test(id) && copy.tuning !== wishes.tuning)
    return `has tuning ${copy.tuning}, not ${wishes.tuning}`;
  return undefined;
}

function joined({ members }: Wishes): string[] {
  return MEMBERS.filter((member) => members[member]?.isJoined);
}

/** Where one placement's objects are not running as wished. `isExcused` passes over a member's copy. */
export function shortfalls(
  wishes: Wishes,
  survey: Survey,
  name: PlacementName,
  isExcused = (_member: string, _id: string) => false,
): string[] {
  return OBJECTS.flatMap((id) => {
    const members = joined(wishes).filter((member) => placementFor(wishes, member, id) === name);
    const faults = members.flatMap((member) => {
      const fault = !isExcused(member, id) && faultOf(wishes, id, survey(member, id));
      return fault ? `${id} on ${member} ${fault}` : [];
    });
    return members.length - faults.length >= Math.min(members.length, planOf(name).count ?? Infinity)
      ? []
      : faults;
  });
}

/** Whether `homing` could run on its preferred member, and does not. */
export function isAwayFromHome(wishes: Wishes, survey: Survey): boolean {
  const belongs = joined(wishes).includes(HOME) && placementFor(wishes, HOME, "homing/web") !== undefined;
  return belongs && !survey(HOME, "homing/web")?.isManaged;
}

/** What members still run under Fleetward's management, and should not. */
export function excesses(wishes: Wishes, survey: Survey): string[] {
  return OBJECTS.flatMap((id) => {
    const having = MEMBERS.filter((member) => survey(member, id)?.isManaged);
    const unwanted = having.filter(
      (member) => !joined(wishes).includes(member) || !placementFor(wishes, member, id),
    );
    if (unwanted.length > 0) return unwanted.map((member) => `${id} is left on ${member}`);
    const count = countOf(id);
    if (count === undefined || having.length === 0) return [];
    if (having.length > count) return `${id} runs on ${having.join(", ")}`;
    const replicas = having.reduce((sum, member) => sum + (survey(member, id)?.replicas ?? 0), 0);
    return id === "roaming/web" && replicas !== REPLICAS ? `${id} has ${replicas} replicas in all` : [];
  });
}
