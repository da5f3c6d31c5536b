// Finds or fetches the programs that only a real node needs, and links them into the folder given.
import { existsSync } from "node:fs";
import { ensureTool, linkPrograms } from "@fleetward/sandbox/tools/install";
import { KUBERNETES_VERSION } from "@fleetward/sandbox/tools/pins";

const PACKAGES = {
  "kube-scheduler": "kubernetes-server",
  kubelet: "kubernetes-node",
  "kube-proxy": "kubernetes-node",
} as const;

const [folder] = process.argv.slice(2);
if (folder === undefined) throw new Error("name the folder for the links");
for (const [name, source] of Object.entries(PACKAGES)) {
  const pin = { package: source, version: KUBERNETES_VERSION, versionArgs: ["--version"] };
  const program = await ensureTool(name, pin, { progress: console.error });
  // A cache filled from release downloads holds only the servers that the sandbox runs.
  if (!existsSync(program)) throw new Error(`${name} ${KUBERNETES_VERSION} is missing; put it on PATH`);
  linkPrograms({ [name]: program }, folder);
}
