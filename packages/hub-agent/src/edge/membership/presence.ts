import { findCondition, type Finding } from "@fleetward/shared/api/conditions";
import { howToJoin } from "@fleetward/shared/api/declared-member";
import type { InventoryStatus } from "@fleetward/shared/api/inventory";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CONDITION, MANAGER, REASON } from "@fleetward/shared/api/names";
import { writeStatus, type StatusPart } from "@fleetward/shared/api/status-writer";
import { Backlog, type Takeover } from "@fleetward/shared/api/takeover";
import type { ToHub } from "@fleetward/shared/link/protocol";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { statusController } from "@fleetward/shared/runtime/status-controller";
import type { Links } from "../../tables/links.ts";
import type { MembershipTables } from "../../tables/members.ts";

/**
 * How long a member may be away before it is shown so. After the hub's own start all need time to dial, and a large
 * fleet may need more than `start`: the wait then goes on until none has come back for `lull`, up to `longest`.
 */
export const GRACE_MS = { disconnect: 3000, start: 25_000, lull: 5000, longest: 120_000 };

const JOINED = {
  type: CONDITION.joined,
  holds: true,
  reason: REASON.joined,
  message: "the member's key is registered",
};

/** What a connected member last said of itself. */
type Said = Extract<ToHub, { type: "facts" }>;

function findings(name: string, said: Said | undefined): Finding[] {
  const away = (reason: string, message: string): Finding[] => [
    { type: CONDITION.ready, holds: false, reason, message },
    { type: CONDITION.guarded, holds: undefined, reason, message },
  ];
  if (!said)
    return away(
      REASON.disconnected,
      `${name} is not connected; check its agent's log and its route to the hub`,
    );
  const { apiProblem, guardProblem } = said;
  if (apiProblem !== undefined)
    return away(REASON.clusterUnreachable, `the agent of ${name} cannot read its own cluster: ${apiProblem}`);
  const guard = guardProblem
    ? { holds: false, reason: REASON.guardMissing, message: guardProblem }
    : { holds: true, reason: REASON.guarded, message: "the guard is in force" };
  return [
    { type: CONDITION.ready, holds: true, reason: REASON.connected, message: "the agent is connected" },
    { type: CONDITION.guarded, ...guard },
  ];
}

/**
 * A declared member has no Ready condition. Tools such as Flux would wait for it, and a Ready that had long been False
 * would make the member overdue for failover at the moment of its join.
 */
function declaredPart(member: MemberCluster): StatusPart<NonNullable<MemberCluster["status"]>> {
  return {
    manager: MANAGER.hub,
    fields: { observedGeneration: member.metadata.generation },
    findings: [
      { type: CONDITION.joined, holds: false, reason: REASON.notJoined, message: howToJoin(member) },
    ],
  };
}

/** Keeps each MemberCluster's status true to its link. It writes on change only: heartbeats stay on the link. */
export function keepPresence(
  ports: Ports,
  { members, links, events }: MembershipTables & { links: Links },
  takeover: Takeover,
): void {
  const { clock } = ports;
  const connected = new Map<string, Said>();
  const inventories = new Map<string, InventoryStatus>();
  const graceEnds = new Map<string, number>();
  /** The members from before this leader that it has yet to hear from. */
  const awaited = new Set([...members.values()].map(({ metadata }) => metadata.name));
  const backlog = new Backlog(awaited, () => takeover.caughtUp("members"));
  const started = clock.now();
  let lullEnds = 0;

  const queue = statusController(ports, { name: "member_status", inputs: [], write });
  for (const name of members.declared.keys()) queue.add(name);
  members.declared.onChange(({ key }) => queue.addAfter(key, 0));
  for (const name of awaited) allow(name, GRACE_MS.start);
  members.onChange(({ key, before, after }) => {
    if (after && !before) allow(key, GRACE_MS.disconnect);
    if (!after) for (const map of [graceEnds, inventories, awaited]) map.delete(key);
    queue.addAfter(key, 0);
  });
  links.onChange(({ key, after }) => {
    if (!after && connected.delete(key)) allow(key, GRACE_MS.disconnect);
  });
  links.onMessage(({ member }, message) => {
    if (message.type === "facts") {
      connected.set(member, message);
      if (awaited.delete(member))
        lullEnds = Math.min(clock.now() + GRACE_MS.lull, started + GRACE_MS.longest);
    } else if (message.type === "inventoryState") {
      const { kinds, omitted } = message;
      inventories.set(member, { kinds, ...(omitted ? { omitted } : {}) });
    } else return;
    queue.addAfter(member, 0);
  });

  function allow(name: string, ms: number): void {
    graceEnds.set(name, clock.now() + ms);
    queue.addAfter(name, ms);
  }

  async function write(name: string): Promise<boolean> {
    const member = members.get(name);
    if (!member) {
      backlog.done(name);
      const declared = members.declared.get(name);
      return declared !== undefined && writeStatus(ports, members.cache, declared, declaredPart(declared));
    }
    const said = connected.get(name);
    const grace = Math.max(graceEnds.get(name) ?? 0, awaited.has(name) ? lullEnds : 0) - clock.now();
    if (!said && grace > 0) {
      queue.addAfter(name, grace);
      return false;
    }
    const { conditions: _conditions, maintenance: _maintenance, ...last } = member.status ?? {};
    const inventory = inventories.get(name) ?? last.inventory;
    const fields = { ...last, ...said?.facts, inventory, observedGeneration: member.metadata.generation };
    const part = { manager: MANAGER.hub, fields, findings: [JOINED, ...findings(name, said)] };
    const wrote = await backlog.writing(name, writeStatus(ports, members.cache, member, part));
    if (!said && findCondition(member, CONDITION.ready)?.status === "True")
      events.record(member, "Warning", REASON.disconnected, `${name} is no longer connected`);
    return wrote;
  }
}
