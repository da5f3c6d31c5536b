import { HUB_INFO } from "@fleetward/shared/api/hub-info";
import { LABEL, MANAGER } from "@fleetward/shared/api/names";
import { sameJson, stringAt } from "@fleetward/shared/data/json";
import { messageOf } from "@fleetward/shared/errors";
import { CONFIG_MAPS, NODES, SECRETS, SERVICES, type Resource } from "@fleetward/shared/kube/resource";
import { WatchCache } from "@fleetward/shared/runtime/watch-cache";
import { parseAddress, pinOf } from "@fleetward/shared/link/join-token";
import { HUB_SERVER_NAME } from "@fleetward/shared/link/routes";
import { issueCertificate, type KeyedCertificate } from "@fleetward/shared/pki/certificates";
import { WorkQueue } from "@fleetward/shared/runtime/work-queue";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { hostOf, serviceAddresses } from "./addresses.ts";
import type { HubIdentity } from "./authority.ts";
import { readSupplied } from "./supplied.ts";

const DEFAULT_LIFETIME_MS = 90 * 86_400_000;

/** How often a NodePort address is checked against the nodes, which are too many to watch for it. */
const NODES_MS = 300_000;

export interface ServingOptions {
  namespace: string;
  /** The privileged kinds that a Placement may carry. They are published so that previews agree with the agent. */
  tenantKinds?: string[] | undefined;
  chartRepositories?: readonly string[] | undefined;
  addresses: string[];
  /** The hub's Service, whose addresses follow those given. */
  service?: string | undefined;
  /** A kubernetes.io/tls Secret to serve, instead of a certificate from the hub's own CA. */
  tlsSecret?: string | undefined;
  /** Leaves the pin out of tokens, since members see the certificate of a proxy. */
  systemTrust?: boolean | undefined;
  certificateLifetimeMs?: number | undefined;
}

export interface Serving extends KeyedCertificate {
  /** The CA certificate that members pin. */
  ca: string | undefined;
}

/**
 * Keeps a serving certificate for the hub's addresses, and publishes what join tokens need. One that it
 * issues lives in memory only, so renewing it writes nothing. Resolves once the first one is in use.
 */
export async function keepServing(
  ports: Ports,
  identity: HubIdentity,
  options: ServingOptions,
  use: (serving: Serving) => void,
): Promise<void> {
  const { kube, clock, log, signal } = ports;
  const { namespace } = options;
  const given = options.addresses.map(parseAddress);
  const { tlsSecret, systemTrust, certificateLifetimeMs: lifetimeMs = DEFAULT_LIFETIME_MS } = options;
  let issued: { hosts: string[]; renewAt: number; serving: Serving } | undefined;
  let inUse: Serving | undefined;

  async function issue(hosts: string[]): Promise<Serving> {
    if (!issued || clock.now() >= issued.renewAt || !sameJson(issued.hosts, hosts)) {
      const renewAt = clock.now() + lifetimeMs / 2;
      const request = { commonName: HUB_SERVER_NAME, hosts, lifetimeMs };
      const certificate = await issueCertificate(identity.authority, request, clock.now());
      issued = { hosts, renewAt, serving: { ...certificate, ca: identity.authority.cert } };
      log.info({ hosts }, "issued a serving certificate");
    }
    queue.addAfter("serving", issued.renewAt - clock.now());
    return issued.serving;
  }

  async function refresh(): Promise<void> {
    const service = options.service
      ? await kube.get(SERVICES, { name: options.service, namespace })
      : undefined;
    const nodes = stringAt(service, "spec", "type") === "NodePort" ? await kube.list(NODES) : [];
    if (nodes.length > 0) queue.addAfter("serving", NODES_MS);
    const addresses = [...given, ...serviceAddresses(service, nodes)];
    const inCluster = options.service ? [`${options.service}.${namespace}.svc`] : [];
    const hosts = [...new Set([HUB_SERVER_NAME, ...addresses.map(hostOf), ...inCluster])];
    const serving = tlsSecret ? await readSupplied(kube, namespace, tlsSecret) : await issue(hosts);
    if (!sameJson(serving, inUse)) {
      use(serving);
      inUse = serving;
      if (tlsSecret) log.info(`serving the certificate in the Secret ${tlsSecret}`);
    }
    const pin = serving.ca && !systemTrust ? pinOf(serving.ca) : undefined;
    const data = {
      hubId: identity.id,
      address: addresses[0],
      pin,
      tenantKinds: options.tenantKinds?.join(),
      chartRepositories: options.chartRepositories?.join(" ") || undefined,
    };
    const metadata = { name: HUB_INFO, namespace, labels: { [LABEL.generated]: "true" } };
    if (sameJson((await kube.get(CONFIG_MAPS, metadata))?.data, data)) return;
    await kube.apply(CONFIG_MAPS, { metadata, data }, { manager: MANAGER.hub });
  }

  function follow(resource: Resource, name: string): void {
    const options = { clock, log, signal, namespace, fieldSelector: `metadata.name=${name}` };
    new WatchCache(kube, resource, options).onChange(() => queue.add("serving"));
  }

  const queue = new WorkQueue({
    clock,
    signal,
    reconcile: refresh,
    onError: (_key, error) => log.warn(`cannot refresh the serving certificate: ${messageOf(error)}`),
  });
  await refresh();
  follow(CONFIG_MAPS, HUB_INFO);
  if (tlsSecret) follow(SECRETS, tlsSecret);
  if (options.service) follow(SERVICES, options.service);
}
