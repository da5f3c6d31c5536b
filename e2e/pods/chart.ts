import { join } from "node:path";
import { serveCharts } from "@fleetward/sandbox/charts/server";
import { run } from "@fleetward/sandbox/processes/run";
import { createAuthority, issueCertificate } from "@fleetward/shared/pki/certificates";
import { GATEWAY } from "./cluster.ts";

const HOUR = 3_600_000;
/** A pod cannot reach the test's loopback. This address exists only in the test's own network namespace. */
const ADDRESS = { host: GATEWAY, port: 8879 };
export const CHART_REPOSITORY = `https://${ADDRESS.host}:${ADDRESS.port}`;

/** Serves e2e/charts/keys to the pods, and gives the CA to trust. */
export async function serveChart(scratch: string): Promise<{ ca: string } & Disposable> {
  const folder = join(scratch, "charts");
  await run("helm", ["package", "e2e/charts/keys", `--destination=${folder}`]);
  await run("helm", ["repo", "index", folder]);
  const ca = await createAuthority("charts-ca", HOUR, Date.now());
  const request = { commonName: "charts", hosts: [ADDRESS.host], lifetimeMs: HOUR };
  const server = await serveCharts(folder, await issueCertificate(ca, request, Date.now()), ADDRESS);
  return { ca: ca.cert, [Symbol.dispose]: () => server.close().closeAllConnections() };
}
