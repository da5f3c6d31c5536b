import { dirname } from "node:path";
import { shellWord } from "./env-file.ts";
import { HUB } from "./layout/names.ts";
import type { Sandbox } from "./sandbox.ts";

/** What a user needs to know to explore a sandbox that has just started. */
export function describeSandbox(sandbox: Sandbox, inDefaultDir: boolean): string {
  const { clusters } = sandbox;
  const width = Math.max(...clusters.map(({ name }) => name.length));
  return [
    "The sandbox is up. Its control planes and agents are real. Its nodes are simulated: they mark pods",
    'Ready without running them, unless an image\'s name contains "broken" or "crash".',
    "",
    ...clusters.map(({ name, kubeconfig }) => `  ${name.padEnd(width)}  ${kubeconfig}`),
    "",
    "To explore it:",
    `  . ${shellWord(sandbox.layout.envFile)}`,
    `  export KUBECONFIG=${shellWord(sandbox.cluster(HUB).kubeconfig)}`,
    "  fleetward member list",
    "",
    `Logs are in ${dirname(sandbox.etcd.process.logFile)}`,
    `To end it: fleetward sandbox down${inDefaultDir ? "" : ` --dir ${shellWord(sandbox.dir)}`}`,
    "",
  ].join("\n");
}
