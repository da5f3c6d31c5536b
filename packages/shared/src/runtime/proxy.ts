import type http from "node:http";
import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/**
 * The agent that tunnels to `target` through the given proxy, or else the one that HTTPS_PROXY and NO_PROXY choose.
 * As in kubectl, the environment's proxy is not used for loopback, nor for the API server of the pod's own cluster.
 */
export function proxyAgentFor(target: URL, options: http.AgentOptions, explicit?: string): http.Agent | undefined {
  const local = LOOPBACK.test(target.hostname) || target.hostname === process.env.KUBERNETES_SERVICE_HOST;
  const proxy = explicit || (local ? "" : getProxyForUrl(target.href));
  return proxy ? new HttpsProxyAgent(proxy, options) : undefined;
}
