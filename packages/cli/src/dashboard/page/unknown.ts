import type { Verdict } from "../model.ts";
import type { Fleet } from "./fleet.ts";

const UNKNOWN: Verdict = {
  tone: "away",
  state: "Unknown",
  message: "this page has lost the dashboard command",
};

/** What is left of a fleet's description once nothing updates it. Faults stay, and good news goes. */
export function unvouched({ hub, members, placements, overrides }: Fleet): Fleet {
  return {
    hub: { ...hub, stale: true },
    members: members.map((member) => (member.tone === "ok" ? { ...member, ...UNKNOWN } : member)),
    placements: placements.map((placement) => ({
      ...placement,
      ...UNKNOWN,
      cells: placement.cells.map(({ member, objects }) => ({ member, objects, ...UNKNOWN })),
      replicas: undefined,
      progressing: [],
      rollout: undefined,
    })),
    overrides,
  };
}

/** Whether what was read of a member earlier, such as a search result, may no longer be so. */
export function isOutOfTouch({ hub, members }: Fleet, name: string): boolean {
  return hub.stale || members.some((member) => member.name === name && member.tone === "away");
}
