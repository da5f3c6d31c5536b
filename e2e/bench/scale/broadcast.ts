import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { HubIdentity } from "@fleetward/hub-agent/identity/authority";
import { HUB_SERVER_NAME } from "@fleetward/shared/link/routes";
import { issueCertificate } from "@fleetward/shared/pki/certificates";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import { median, type Row } from "../rows.ts";
import type { Arrival } from "./crowd.ts";
import type { CrowdedHub } from "./crowded-hub.ts";

const [RUNS, MAX_RATIO] = [5, 3];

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
): Promise<{ row: Row; ms: number }> {
  const { crowd } = hub;
  const bare = fork(new URL("bare-server.ts", import.meta.url), { serialization: "advanced" });
  try {
    const request = { commonName: HUB_SERVER_NAME, hosts: [HUB_SERVER_NAME], lifetimeMs: 3_600_000 };
    bare.send(await issueCertificate(authority, request));
    const [address] = (await once(bare, "message")) as [string];
    await inParallel(crowd.members, 16, (member) => member.dial(address));
    const [ours, theirs]: [number[], number[]] = [[], []];
    for (let run = 0; run < RUNS; run++) {
      const { ms, frame, version } = await timeChange(hub);
      const broadcast = () => crowd.timeArrival(version, crowd.members, () => bare.send(frame));
      // The hub's sockets and code are warm from the first delivery, so the bare server gets a start too.
      if (run === 0) for (let warming = 0; warming < 10; warming++) await broadcast();
      await hub.atRest();
      ours.push(ms);
      theirs.push((await broadcast()).ms);
    }
    const [ms, baseline] = [median(ours), median(theirs)];
    const row = {
      what: "one change reaches all, against a bare ws broadcast",
      measured: `${ms.toFixed(1)} ms`,
      baseline: `${baseline.toFixed(1)} ms`,
      ratio: ms / baseline,
      target: `ratio <= ${MAX_RATIO}`,
      met: ms / baseline <= MAX_RATIO,
    };
    return { row, ms };
  } finally {
    bare.kill();
  }
}
