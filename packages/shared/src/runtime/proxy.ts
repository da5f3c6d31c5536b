import type http from "node:http";
import type { Socket } from "node:net";
import tls from "node:tls";
import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

type Tunnel = Parameters<HttpsProxyAgent<string>["connect"]>;

/** Tunnels to a TLS server. */
class TunnelAgent extends HttpsProxyAgent<string> {
  /** The library guesses this from the call stack, and a wrong guess keeps a tunnel from being reused. */
  override isSecureEndpoint(): boolean {
    return true;
  }

  /** The library does not tell TLS of a host that is an IP address, so Node would check for "localhost". */
  override connect(request: Tunnel[0], options: Tunnel[1]): Promise<Socket> {
    if (!options.secureEndpoint) return super.connect(request, options);
    const name = options.servername || options.host || "";
    const check = options.checkServerIdentity ?? tls.checkServerIdentity;
    return super.connect(request, { ...options, checkServerIdentity: (_name, peer) => check(name, peer) });
  }
}

/**
 * The agent that tunnels to `target` through the given proxy, or else the one that HTTPS_PROXY and NO_PROXY choose.
 * As in kubectl, the environment's proxy is not used for loopback, nor for the API server of the pod's own cluster.
 */
export function proxyAgentFor(
  target: URL,
  options: http.AgentOptions,
  explicit?: string,
): http.Agent | undefined {
  // A URL has brackets round an IPv6 address, and the variable has none.
  const host = target.hostname.replaceAll(/[[\]]/g, "");
  const local = LOOPBACK.test(target.hostname) || host === process.env.KUBERNETES_SERVICE_HOST;
  const proxy = explicit || (local ? "" : getProxyForUrl(target.href));
  return proxy ? new TunnelAgent(proxy, options) : undefined;
}
