import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { HubIdentity } from "@fleetward/hub-agent/edge/identity/authority";
import { HUB_SERVER_NAME } from "@fleetward/shared/link/routes";
import { issueCertificate } from "@fleetward/shared/pki/certificates";
import { systemClock } from "@fleetward/shared/runtime/clock";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import { pause } from "@fleetward/shared/runtime/wait";
import { ratioRow, type Row } from "../rows.ts";
import type { Arrival } from "./crowd.ts";
import type { CrowdedHub } from "./crowded-hub.ts";

const [RUNS, MAX_RATIO] = [5, 1.5];
/** Lets the bare server take in the members' answers before the next clock starts. */
const ANSWERS_MS = 400;

/** Edits a ConfigMap that is on every member. The clock starts before the request to the API server. */
export async function timeChange(
  hub: CrowdedHub,
  receivers = hub.crowd.members,
): Promise<Arrival & { version: string }> {
  const version = randomUUID();
  const arrival = await hub.crowd.timeArrival(version, receivers, () => hub.write("app-0-0", version));
  await hub.atRest();
  return { ...arrival, version };
}

/** Times changes through the hub, and turn about the very same frames through a bare `ws` server. */
export async function measureBroadcast(
  hub: CrowdedHub,
  { authority }: HubIdentity,
): Promise<{ row: Row; times: number[] }> {
  const { crowd } = hub;
  const bare = fork(new URL("bare-server.ts", import.meta.url), { serialization: "advanced" });
  try {
    const request = { commonName: HUB_SERVER_NAME, hosts: [HUB_SERVER_NAME], lifetimeMs: 3_600_000 };
    bare.send(await issueCertificate(authority, request, Date.now()));
    const [address] = (await once(bare, "message")) as [string];
    await inParallel(crowd.members, 16, (member) => member.dial(address));
    const runs = [];
    for (let run = 0; run < RUNS; run++) {
      const { ms, frame, version } = await timeChange(hub);
      const broadcast = () => crowd.timeArrival(version, crowd.members, () => bare.send(frame));
      // The hub's sockets and code are warm from its earlier deliveries, so the bare server gets a start too.
      if (run === 0) for (let warming = 0; warming < 10; warming++) await broadcast();
      await pause(systemClock, ANSWERS_MS);
      runs.push({ measured: ms, baseline: (await broadcast()).ms });
      await pause(systemClock, ANSWERS_MS);
    }
    const row = ratioRow("one change reaches all, against a bare ws broadcast", "ms", runs, MAX_RATIO);
    return { row, times: runs.map(({ measured }) => measured) };
  } finally {
    bare.kill();
  }
}
