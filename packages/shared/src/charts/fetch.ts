import type { Chart, ChartSource } from "../api/chart.ts";
import { UserError } from "../errors.ts";
import type { KubeClient } from "../kube/client.ts";
import { SECRETS } from "../kube/resource.ts";
import { demandListed } from "./repositories.ts";
import type { ChartTools, Fetched } from "./tools.ts";

interface Fetcher {
  kube: KubeClient;
  tools: ChartTools;
  repositories: readonly string[];
}

function addressOf({ oci, repository = "" }: ChartSource): string {
  return oci ?? repository;
}

export function demandSourceListed(repositories: readonly string[], source: ChartSource): void {
  demandListed(repositories, addressOf(source));
}

/** Fetches a Chart's present source, or an earlier one. Its credentials go only to the address that it has now. */
export async function fetchChart(
  { kube, tools, repositories }: Fetcher,
  source: ChartSource,
  chart: Chart | undefined,
  signal: AbortSignal,
): Promise<Fetched> {
  demandSourceListed(repositories, source);
  const name =
    chart && addressOf(chart.spec.source) === addressOf(source) ? chart.spec.credentials : undefined;
  const credentials = name
    ? await kube.getByListing(SECRETS, { name, namespace: chart?.metadata.namespace })
    : undefined;
  if (name && !credentials)
    throw new UserError(`the Secret ${name} is missing; create it, or correct spec.credentials`);
  return tools.fetch({ source, credentials, repositories }, signal);
}
