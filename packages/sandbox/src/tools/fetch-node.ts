// The launcher runs this under an older Node, to put the version that it names in the folder that it names.
import { resolve } from "node:path";
import { messageOf, UserError } from "@fleetward/shared/errors";
import { fetchPackage } from "./fetch.ts";
import { nodePin } from "./pins.ts";

const interrupt = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interrupt.abort());

try {
  const [version, home] = process.argv.slice(2);
  if (version === undefined || home === undefined) throw new UserError("name a Node version and a folder");
  await fetchPackage(nodePin(version), resolve(home), { progress: console.error, signal: interrupt.signal });
} catch (error) {
  console.error(
    `error: ${interrupt.signal.aborted ? "interrupted; nothing was left running" : messageOf(error)}`,
  );
  process.exitCode = 1;
}
