import { conditionHolds } from "@fleetward/shared/api/conditions";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CONDITION } from "@fleetward/shared/api/names";
import { counted } from "@fleetward/shared/data/plural";
import { compareVersions } from "@fleetward/shared/version";
import { ok, some, warning, type Verdict } from "./finding.ts";

/** What a hub's records say of its members. A hub serves older agents, but may not understand newer ones. */
export function judgeMembers(members: MemberCluster[], hubVersion: string | undefined): Verdict {
  const named = (test: (member: MemberCluster) => boolean): string =>
    some(members.filter(test).map(({ metadata }) => metadata.name));
  const unwell = named(
    (member) => !conditionHolds(member, CONDITION.ready) || !conditionHolds(member, CONDITION.guarded),
  );
  const newer = named(
    ({ status }) => hubVersion !== undefined && compareVersions(status?.agentVersion ?? "0", hubVersion) > 0,
  );
  const faults = [
    {
      names: unwell,
      what: "not Ready or not Guarded",
      fix: "see `fleetward member list`, and run `fleetward doctor` on each of them",
    },
    { names: newer, what: `agents newer than the hub's ${hubVersion}`, fix: "upgrade the hub chart" },
  ].filter(({ names }) => names !== "");
  if (faults.length === 0) return ok(`${counted(members.length, "member")}, none reported as unwell`);
  return warning(
    faults.map(({ what, names }) => `${what}: ${names}`).join("; "),
    faults.map(({ fix }) => fix).join("; "),
  );
}
