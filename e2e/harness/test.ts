import { randomBytes } from "node:crypto";
import { LABEL } from "@fleetward/shared/api/names";
import { PLACEMENTS } from "@fleetward/shared/api/placement";
import { test as base } from "vitest";
import { hub, members, spare } from "./fleet.ts";
import { clusterPlacement, namespace, withMetadata } from "./objects.ts";

const LOG_TAIL_LINES = 15;

export function uniqueName(): string {
  return `e2e-${randomBytes(4).toString("hex")}`;
}

/**
 * Vitest's `test`, with `ns`: a fresh namespace on the hub, in which no Pod runs. Its placements are deleted
 * afterwards. The namespace stays, since deleting one costs an API server more than most tests do.
 */
export const test = base.extend<{ ns: string; agentLogs: void }>({
  ns: async ({ task: _task }, use) => {
    const name = uniqueName();
    await hub.apply(withMetadata(namespace(name), { labels: { [LABEL.templates]: "true" } }));
    await use(name);
    const placements = await hub.client.list(PLACEMENTS, { namespace: name });
    await Promise.all([...placements, clusterPlacement(name, {})].map((placement) => hub.delete(placement)));
  },
  agentLogs: [
    async ({ onTestFailed }, use) => {
      const logs = [hub, ...members, spare].map((site) => ({ name: site.name, read: site.recordLog() }));
      onTestFailed(() => {
        for (const { name, read } of logs) {
          const tail = read().trimEnd().split("\n").slice(-LOG_TAIL_LINES).join("\n");
          if (tail) console.error(`--- the agent of ${name} logged:\n${tail}`);
        }
      });
      await use();
    },
    { auto: true },
  ],
});
