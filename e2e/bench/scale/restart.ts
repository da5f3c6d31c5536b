import { GRACE_MS } from "@fleetward/hub-agent/edge/membership/presence";
import { systemClock } from "@fleetward/shared/runtime/clock";
import { pause } from "@fleetward/shared/runtime/wait";
import { ratioRow, timed, type Row } from "../rows.ts";
import { isOfBindings, until, type CrowdedHub } from "./crowded-hub.ts";

const [RUNS, MAX_RATIO] = [3, 3];

function none(what: string, count: number): Row {
  return { what: `${RUNS} restarts: ${what}`, measured: String(count), target: "0", met: count === 0 };
}

/** Kills the agent and starts it again, turn about with listing the bindings. */
export async function measureRestarts(hub: CrowdedHub, beforeKill: () => Promise<void>): Promise<Row[]> {
  const { agent, crowd } = hub;
  const [written, sent] = [agent.cluster.agentWrites().length, crowd.total("manifests")];
  const toBindings = hub.bindingWrites().length;
  const bound = crowd.members.map(({ inStep }) => inStep.size);
  const runs = [];
  for (let run = 1; run <= RUNS; run++) {
    const baseline = await timed(() => hub.countBindings());
    await beforeKill();
    await agent.stop("SIGKILL");
    await until("the links to close", () => crowd.members.every(({ inStep }) => inStep.size === 0));
    let graceEnds = 0;
    const comeBack = async () => {
      await agent.start();
      graceEnds = Date.now() + GRACE_MS.start;
      await until("the members", () => crowd.members.every(({ inStep }, n) => inStep.size === bound[n]));
    };
    runs.push({ baseline, measured: await timed(comeBack) });
    // What a new leader puts off until members have had time to dial must be counted too.
    if (run === RUNS) await pause(systemClock, Math.max(0, graceEnds - Date.now()));
    await hub.allReady();
  }
  const writes = agent.cluster.agentWrites().slice(written);
  // A new leader withdraws each placement's Ready until its members have reported.
  const isRollUp = (uri: string): boolean => /placements\/[^/]+\/status\b/.test(uri);
  const others = writes.filter(
    ({ uri }) => !isRollUp(uri) && !isOfBindings(uri) && !/\/(leases|selfsubjectreviews)\b/.test(uri),
  );
  return [
    ratioRow("a restart, until all are in step, against listing the bindings", "s", runs, MAX_RATIO),
    none("manifests sent again", crowd.total("manifests") - sent),
    none("writes to bindings or their status", hub.bindingWrites().length - toBindings),
    {
      what: `${RUNS} restarts: writes to placements' status`,
      measured: String(writes.filter(({ uri }) => isRollUp(uri)).length),
    },
    none("other writes, apart from the Lease", others.filter(({ dryRun }) => !dryRun).length),
  ];
}
