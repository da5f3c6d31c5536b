import { registry } from "@fleetward/shared/runtime/metrics";
import { afterEach, expect } from "vitest";
import { hub, member1 } from "../harness/fleet.ts";
import {
  clusterPlacement,
  configMap,
  deployment,
  memberCluster,
  placement,
  selecting,
} from "../harness/objects.ts";
import { naming } from "../harness/reports.ts";
import { awaitsApproval, staged, version } from "../harness/rollouts.ts";
import { place, restoreFleet } from "../harness/steps.ts";
import { test } from "../harness/test.ts";
import { lock, unlock } from "../harness/unlocking.ts";
import { eventually } from "../harness/waiting.ts";

afterEach(restoreFleet);

/** The series of the fleet's gauges that have this text. */
async function series(text: string): Promise<string[]> {
  const lines =
    (await registry.metrics()).match(/^fleetward_(placements?|members?)(_unlisted\{|_\w+\{|\{).*/gm) ?? [];
  return lines.filter((line) => line.includes(text));
}

const shows = (text: string) => eventually(async () => expect(await series(text)).toHaveLength(1));
const stateOf = (ns: string, state: string, reason: string) =>
  `placement_state{placement_namespace="${ns}",placement="app",state="${state}",reason="${reason}"} 1`;

test("a placement has one state at a time, and no series once it has gone", async ({ ns }) => {
  const app = await place(placement(ns, { resources: [{ kind: "Deployment" }] }), deployment(ns));
  const own = `{placement_namespace="${ns}",placement="app"}`;
  await hub.apply(deployment(ns, "web", "broken:1"));
  await shows(stateOf(ns, "failing", "Unhealthy"));
  expect(await series(own)).toEqual([
    `fleetward_placement_ready${own} 0`,
    `fleetward_placement_members${own} 1`,
    `fleetward_placement_ready_members${own} 0`,
  ]);
  await hub.apply(deployment(ns));
  await shows(`placement_ready${own} 1`);
  expect(await series(`state{placement_namespace="${ns}"`)).toEqual([
    `fleetward_${stateOf(ns, "ready", "Ready")}`,
  ]);
  await hub.delete(app);
  await eventually(async () => expect(await series(ns)).toEqual([]));

  await place(clusterPlacement(ns, { resources: selecting(configMap(ns)) }), configMap(ns));
  await shows(`placement_ready{placement_namespace="",placement="${ns}"} 1`);
});

test("a rollout at a gate is only waiting", async ({ ns }) => {
  const app = staged(ns, { rest: { approval: true } });
  await hub.apply(version(ns, 1), app);
  await awaitsApproval(app, 1);
  await shows(stateOf(ns, "waiting", "WaitingForApproval"));
});

test("a change that waits for a resume is only waiting, and the suspension has its time", async ({ ns }) => {
  const app = await place(placement(ns), version(ns, 1));
  const before = Date.now() / 1000 - 1;
  await hub.cli("suspend", ...naming(app));
  await hub.seesCondition(app, "Suspended");
  await hub.apply(version(ns, 2));
  await shows(stateOf(ns, "waiting", "Suspended"));
  const since = () => series(`placement_suspended_timestamp_seconds{placement_namespace="${ns}"`);
  expect(Number((await since())[0]!.split(" ")[1])).toSatisfy(
    (at: number) => at >= before && at <= Date.now() / 1000,
  );
  await hub.cli("resume", ...naming(app));
  await shows(stateOf(ns, "ready", "Ready"));
  expect(await since()).toEqual([]);
});

test("an unlock shows on its member, also under a new leader, and is no failure", async ({ ns }) => {
  const app = await place(placement(ns), configMap(ns));
  await unlock(app);
  await shows(stateOf(ns, "waiting", "Unlocked"));
  await shows('member_unlocked_placements{member="member-1"} 1');
  await hub.restartAgent();
  await shows('member_unlocked_placements{member="member-1"} 1');
  await lock(app);
  await eventually(async () => expect(await series("unlocked_placements")).toEqual([]));
});

test("a deleted placement stands as its removal does, until that is done", async ({ ns }) => {
  const app = await place(placement(ns), version(ns, 1));
  await hub.cli("suspend", "--member", "member-1");
  await hub.seesCondition(memberCluster("member-1"), "Suspended");
  await hub.delete(app);
  await shows(stateOf(ns, "waiting", "Suspended"));
  await member1.agent.stop();
  await hub.cli("resume", "--member", "member-1");
  await shows(stateOf(ns, "unknown", "MemberUnreachable"));
  await member1.agent.start();
  await eventually(async () => expect(await series(ns)).toEqual([]));
});

test("a member that is down makes its placements unknown, and without a leader there is no series at all", async ({
  ns,
}) => {
  await place(placement(ns), configMap(ns));
  await shows('member_ready{member="member-1"} 1');
  await hub.agent.stop();
  expect(await series("")).toEqual([]);

  // The stored statuses still say Ready.
  await member1.agent.stop();
  await hub.agent.start();
  expect(await series('member_ready{member="member-1"} 0')).toHaveLength(1);
  expect(await series(`placement_ready{placement_namespace="${ns}",placement="app"} 0`)).toHaveLength(1);
  await shows('member_state{member="member-1",state="down",reason="Disconnected"} 1');
  await shows('members{state="down"} 1');
  await shows(stateOf(ns, "unknown", "MemberUnreachable"));
});
