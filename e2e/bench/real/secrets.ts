import { randomBytes } from "node:crypto";
import { collectionPath, SECRETS } from "@fleetward/shared/kube/resource";
import { metadataAccept } from "@fleetward/shared/kube/client";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import { memoryRow, type Row } from "../rows.ts";
import { residentMiB, withRig, type Rig } from "./rig.ts";
import { range, Workspace } from "./workspace.ts";

const RUNS = 3;
const [UNSELECTED, BYTES_EACH] = [400, 500_000];
/** The limit that holds after a burst. An agent that kept the Secrets would need more for them alone. */
const MAX_MIB = 150;

async function measure(rig: Rig): Promise<Row[]> {
  const { agent, client } = rig.hub;
  const [selected, unselected] = [await Workspace.open(rig, SECRETS), await Workspace.open(rig, SECRETS)];
  await selected.write(rig.hub, 0);
  await selected.place();
  const memory = async (): Promise<number> => {
    // One watch carries every Secret, so the agent has seen the others once this change is through.
    await selected.update(0);
    await selected.settle();
    return residentMiB(agent);
  };
  const [without, whileRunning, atStart]: [number[], number[], number[]] = [[], [], []];
  for (let run = 0; run < RUNS; run++) {
    without.push(await memory());
    await inParallel(range(0, UNSELECTED), 4, (n) => {
      const data = { value: randomBytes(BYTES_EACH).toString("base64") };
      return client.create(SECRETS, { metadata: unselected.name(n), data });
    });
    whileRunning.push(await memory());
    await agent.stop();
    await agent.start();
    atStart.push(await memory());
    if (run === RUNS - 1) break;
    await agent.stop();
    const path = collectionPath(SECRETS, unselected.namespace);
    const accept = metadataAccept("PartialObjectMetadataList");
    await client.request({ method: "DELETE", path, accept, timeoutMs: 300_000 });
    await agent.start();
  }
  return [
    memoryRow("secrets: hub agent's memory with none unselected", without, MAX_MIB),
    memoryRow("secrets: with 200 MB created while it runs", whileRunning, MAX_MIB),
    memoryRow("secrets: with 200 MB there at its start", atStart, MAX_MIB),
  ];
}

export function run(): Promise<Row[]> {
  return withRig(1, measure);
}
