import * as z from "zod";
import type { Agent } from "./agents/agent.ts";
import { ChartRepository } from "./charts/repository.ts";
import { HUB } from "./layout/names.ts";
import type { Sandbox } from "./sandbox.ts";

const hubValues = z.object({
  charts: z.object({ repositories: z.array(z.string()).default([]) }).default({ repositories: [] }),
  env: z.array(z.looseObject({ name: z.string() })).default([]),
});

/** Puts a chart in the sandbox's repository, and returns when the hub can fetch it. */
export async function publishChart(
  sandbox: Sandbox,
  folder: string,
  version?: string,
): Promise<{ url: string; archive: string }> {
  const repository = new ChartRepository(sandbox.layout);
  const archive = await repository.add(folder, version);
  const url = await repository.start();
  await allow(sandbox.agent(HUB), url, repository.caFile);
  return { url, archive };
}

/** Adds the repository and its CA to the hub chart's values, beside any that the user has set. */
async function allow(hub: Agent, url: string, caFile: string): Promise<void> {
  const getValues = ["get", "values", hub.release, `--namespace=${hub.namespace}`, "--all", "--output=json"];
  const { charts, env } = hubValues.parse(JSON.parse(await hub.cluster.helm(getValues)));
  if (charts.repositories.includes(url)) return;
  const trust = { name: "NODE_EXTRA_CA_CERTS", value: caFile };
  await hub.install({
    charts: { repositories: [...charts.repositories, url] },
    env: [...env.filter(({ name }) => name !== trust.name), trust],
  });
  if (!hub.process.running) return;
  await hub.stop();
  await hub.start();
}
