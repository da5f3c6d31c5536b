import { writeFileSync } from "node:fs";

export interface Access {
  /** Names the cluster, the user and the context. */
  name: string;
  server: string;
  /** PEM certificates to trust. */
  authority: string;
  token: string;
}

export function writeKubeconfig(file: string, { name, server, authority, token }: Access): void {
  const cluster = { server, "certificate-authority-data": Buffer.from(authority).toString("base64") };
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  };
  writeFileSync(file, `${JSON.stringify(config, undefined, 2)}\n`, { mode: 0o600 });
}
