// Runs the plan of SEED, with FAULTS faults, on a fleet of its own.
import { randomInt } from "node:crypto";
import { copyFileSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "@fleetward/shared/errors";
import { plan } from "./plan.ts";
import { startRig, type Rig } from "./rig.ts";
import { run } from "./run.ts";
import { survey } from "./survey.ts";

/** The fleet goes when the run ends, so what explains a failure is copied out first. */
async function saveEvidence(rig: Rig): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "fleetward-chaos-"));
  for (const { name, agent, cluster } of rig.sites) {
    copyFileSync(agent.process.logFile, join(folder, `${name}.log`));
    const writes = cluster
      .agentWrites()
      .map(({ time, verb, uri, code }) => `${time} ${code} ${verb} ${uri}\n`);
    writeFileSync(join(folder, `${name}.writes`), writes.join(""));
  }
  writeFileSync(
    join(folder, "clusters.json"),
    JSON.stringify(await survey(rig).catch(messageOf), undefined, 1),
  );
  return folder;
}

const seed = process.env.SEED || String(randomInt(1e9));
const faults = Number(process.env.FAULTS || 100);
if (!Number.isInteger(faults) || faults < 1) {
  console.error("FAULTS must be a whole number above 0, as in: make chaos FAULTS=100");
  process.exit(2);
}
// Seven Go programs share a few cores, so each gets one thread to spin on, and collects its garbage less often.
process.env.GOMAXPROCS ??= "1";
process.env.GOGC ??= "300";

console.log(`Seed ${seed}, ${faults} faults`);
await using rig = await startRig();
const log: string[] = [];
try {
  const counts = await run(rig, plan(seed, faults), (line) =>
    log.push(`${new Date().toISOString()} ${line}`),
  );
  for (const [kind, count] of [...counts].sort(([a], [b]) => a.localeCompare(b)))
    console.log(`${String(count).padStart(6)} ${kind}`);
  console.log(`Seed ${seed} passed`);
} catch (error) {
  console.error(`${log.join("\n")}\n\nSeed ${seed} failed:\n${messageOf(error)}\n`);
  console.error(`The agents' logs and writes, and the clusters' state, are in ${await saveEvidence(rig)}`);
  console.error(`Repeat it with: make chaos SEED=${seed} FAULTS=${faults}`);
  process.exitCode = 1;
}
