import { afterEach, expect, test, vi } from "vitest";
import { proxyAgentFor } from "./proxy.ts";

afterEach(() => void vi.unstubAllEnvs());

test.each([
  ["https://10.96.0.1", "10.96.0.1", false],
  ["https://[fd00::1]", "fd00::1", false],
  ["https://[::1]:8443", "fd00::1", false],
  ["https://[fd00::2]", "fd00::1", true],
  ["https://hub.example.com", "10.96.0.1", true],
])("%s, from a pod whose API server is %s, goes through the proxy: %s", (target, apiServer, proxied) => {
  for (const name of ["no_proxy", "NO_PROXY", "npm_config_no_proxy"]) vi.stubEnv(name, "");
  vi.stubEnv("https_proxy", "http://127.0.0.1:3128");
  vi.stubEnv("KUBERNETES_SERVICE_HOST", apiServer);
  expect(proxyAgentFor(new URL(target), {}) !== undefined).toBe(proxied);
});
