// Feeds one parser. It prints each input's number before trying it, and at the end a tally.
import { writeSync } from "node:fs";
import { Worker } from "node:worker_threads";
import { isPrintable } from "@fleetward/shared/data/display";
import { cpuSeconds } from "./cpu.ts";
import type { Run } from "./run.ts";
import { inputOf, loadTarget, SECRET } from "./target.ts";

const MAX_REFUSAL = 1000;

const { file, name, seed, mutants, seconds, limits }: Run = JSON.parse(process.argv[2] ?? "");
const target = await loadTarget(file, name);
const progress = new Int32Array(new SharedArrayBuffer(4)).fill(-1);
new Worker(new URL("watchdog.ts", import.meta.url), { workerData: { progress, limits } }).unref();

function fail(problem: string): never {
  writeSync(2, `${problem.slice(0, 2000)}\n`);
  process.exit(1);
}

function accepts(input: Buffer): boolean {
  try {
    target.parse(input);
    return true;
  } catch (error) {
    const { message, stack } = error as Error;
    if (!target.refusals.some((refusal) => error instanceof refusal)) fail(`it crashes: ${stack}`);
    if ([SECRET, ...(target.secrets?.(input) ?? [])].some((secret) => message.includes(secret)))
      fail(`its refusal quotes a secret: ${message}`);
    if (!message || message.length > MAX_REFUSAL || !isPrintable(message) || /\bundefined$/.test(message))
      fail(`its refusal is not one clear line: ${JSON.stringify(message)}`);
    return false;
  }
}

const tally = { accepted: 0, refused: 0, peakMiB: 0 };

const costly = target.costly?.length ?? 0;
const end = costly + target.extremes.length + mutants;
let until = 0;
for (let index = seconds > 0 ? 0 : costly; index < end || cpuSeconds() < until; index++) {
  if (index === end - mutants) until = cpuSeconds() + seconds;
  writeSync(1, `${index}\n`);
  Atomics.store(progress, 0, index);
  tally[accepts(inputOf(target, seed, index)) ? "accepted" : "refused"]++;
  // The watchdog's samples can miss a short peak.
  tally.peakMiB = Math.round(process.resourceUsage().maxRSS / 1024);
  if (tally.peakMiB > limits.memoryMiB) fail(`it took over ${limits.memoryMiB} MiB of memory`);
}
writeSync(1, `${JSON.stringify(tally)}\n`);
