import { setMaxListeners } from "node:events";
import { DNS_LABEL } from "@fleetward/shared/api/schema";
import { UserError } from "@fleetward/shared/errors";
import { connectKube } from "@fleetward/shared/connection/connect";
import { Forwarder } from "@fleetward/shared/connection/forwarder";
import type { ClusterFlags } from "@fleetward/shared/connection/kubeconfig";
import { parseBundle } from "@fleetward/shared/pki/bundle";
import { agentClock } from "@fleetward/shared/runtime/clock";
import { serveHealth } from "@fleetward/shared/runtime/health-server";
import { countApiRequest } from "@fleetward/shared/runtime/metrics";
import type { Kube, Runtime } from "@fleetward/shared/runtime/ports";
import { whenAborted } from "@fleetward/shared/runtime/time";
import { httpsGateway, streamDialer } from "./link/https-gateway.ts";
import { startMember, type MemberSettings } from "./main.ts";
import type { Lifecycle } from "./membership/lifecycle.ts";
import { consentWithin, type AccessConsent } from "./streams/consent.ts";

interface MemberOptions extends Omit<MemberSettings, "hubOverride" | "onFault">, Omit<Runtime, "clock"> {
  cluster: ClusterFlags;
  /** These two outrank what the token said. */
  hubAddress?: string | undefined;
  hubCa?: string | undefined;
  healthListen: string;
  access: AccessConsent;
}

/** Runs the member agent on real ports until the signal is aborted. Stopping leaves the guard and all objects. */
export async function runMember(options: MemberOptions): Promise<void> {
  const { name, log } = options;
  if (!DNS_LABEL.test(name)) {
    throw new UserError(
      `${JSON.stringify(name)} is not a member name; use up to 63 lower-case letters, digits and hyphens`,
    );
  }
  const hubOverride = {
    ...(options.hubAddress && { address: options.hubAddress }),
    ...(options.hubCa?.trim() && {
      ca: parseBundle(options.hubCa, "the hub's CA bundle (FLEETWARD_HUB_CA)").join("").trim(),
    }),
  };
  const ending = new AbortController();
  const signal = AbortSignal.any([options.signal, ending.signal]);
  setMaxListeners(0, signal);
  const kubeUntil = (until: AbortSignal): Kube =>
    connectKube(options.cluster, { signal: until, onResponse: countApiRequest });
  const clock = agentClock;
  const api = new Forwarder(options.cluster);
  const streams = { api, dial: streamDialer(clock), access: options.access };
  const ports = {
    kube: kubeUntil(signal),
    kubeUntil,
    gateway: httpsGateway(clock),
    streams,
    clock,
    log,
    signal,
  };
  let lifecycle: Lifecycle | undefined;
  try {
    await serveHealth({
      address: options.healthListen,
      notReady: () => (lifecycle ? lifecycle.problem : "starting"),
      signal,
    });
    const fault = Promise.withResolvers<never>();
    const consent = consentWithin(options.access, options.consent);
    lifecycle = await startMember(ports, { ...options, consent, hubOverride, onFault: fault.reject });
    await Promise.race([whenAborted(signal), fault.promise]);
  } catch (error) {
    if (!options.signal.aborted) throw error;
  } finally {
    ending.abort();
    api.close();
    await lifecycle?.stopped();
  }
  log.info("stopped");
}
