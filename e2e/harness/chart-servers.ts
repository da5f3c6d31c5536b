// A real OCI registry and a static chart repository, on loopback, both behind TLS and a password.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { claimPort } from "@fleetward/sandbox/layout/ports";
import { run } from "@fleetward/sandbox/processes/run";
import { createAuthority, issueCertificate } from "@fleetward/shared/pki/certificates";
import { secret } from "./objects.ts";
import { eventually } from "./waiting.ts";

const HOUR = 3_600_000;
const [USER, PASSWORD] = ["reader", "open-sesame"];
/** The password above, by bcrypt. */
const HASH = "$2a$10$KcwwICDN4KF1UTHuhAj.uON8gGPijzPKKmOwdZY1CAJXky9NuHsX2";
export const SHOP = join(import.meta.dirname, "../charts/shop");

export type ChartServers = Awaited<ReturnType<typeof startChartServers>>;

export async function startChartServers() {
  const dir = mkdtempSync(join(tmpdir(), "fleetward-charts-"));
  const file = (name: string, text: string) => (writeFileSync(join(dir, name), text), join(dir, name));
  const ca = await createAuthority("charts-ca", HOUR, Date.now());
  const pair = await issueCertificate(
    ca,
    { commonName: "charts", hosts: ["127.0.0.1"], lifetimeMs: HOUR },
    Date.now(),
  );
  const [host, caFile] = [`127.0.0.1:${await claimPort(dir)}`, file("ca.crt", ca.cert)];
  const config = {
    version: "0.1",
    log: { level: "error", accesslog: { disabled: true } },
    storage: { filesystem: { rootdirectory: join(dir, "registry") } },
    auth: { htpasswd: { realm: "charts", path: file("htpasswd", `${USER}:${HASH}\n`) } },
    http: { addr: host, tls: { certificate: file("tls.crt", pair.cert), key: file("tls.key", pair.key) } },
  };
  const registry = spawn("docker-registry", ["serve", file("config.yaml", JSON.stringify(config))], {
    stdio: "ignore",
  });
  await once(registry, "spawn");

  const requests: { path: string; authorization: string | undefined }[] = [];
  /** By path: where the repository sends a request instead. */
  const redirects = new Map<string, string>();
  const repository = createServer(pair, ({ url: path = "", headers: { authorization } }, response) => {
    requests.push({ path, authorization });
    const [location, served] = [redirects.get(path), join(dir, basename(path))];
    if (location) response.writeHead(302, { location }).end();
    else if (authorization !== `Basic ${btoa(`${USER}:${PASSWORD}`)}`) response.writeHead(401).end();
    else if (/\.(tgz|yaml)$/.test(path) && existsSync(served)) response.end(readFileSync(served));
    else response.writeHead(404).end();
  });
  await once(repository.listen(0, "127.0.0.1"), "listening");
  const origin = `https://127.0.0.1:${(repository.address() as AddressInfo).port}`;
  const helm = (...args: string[]) =>
    run("helm", args, { env: { HELM_REGISTRY_CONFIG: join(dir, "logins.json") } });
  await eventually(() => helm("registry", "login", host, `--ca-file=${caFile}`, "-u", USER, "-p", PASSWORD));

  return {
    oci: `oci://${host}/charts`,
    repository: `${origin}/charts`,
    origin,
    requests,
    redirects,
    credentials: (ns: string, password = PASSWORD) =>
      secret(ns, "registry", { username: USER, password, "ca.crt": ca.cert }),
    /** Puts a version of a chart in both, and gives its archive's path. */
    async publish(folder: string, version: string, ...flags: string[]): Promise<string> {
      const archive = /saved it to: (.*)/.exec(
        await helm("package", folder, `--version=${version}`, "-d", dir, ...flags),
      )![1]!;
      await helm("repo", "index", dir);
      await helm("push", archive, `oci://${host}/charts`, `--ca-file=${caFile}`);
      return archive;
    },
    async close(): Promise<void> {
      repository.close().closeAllConnections();
      if (registry.kill()) await once(registry, "exit");
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
