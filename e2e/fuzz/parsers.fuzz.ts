import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { fuzz } from "./run.ts";

const PARSERS = [
  ["token", "joinToken"],
  ["link", "messageToHub"],
  ["link", "messageToMember"],
  ["inventory", "inventoryBatch"],
  ["inventory", "labelSelector"],
  ["inventory", "fieldSelector"],
  ["envelope", "wholeEnvelope"],
  ["envelope", "pack"],
  ["image", "imageReference"],
] as const;

const setting = /^(\d+):(\d+)$/.exec(process.env.FLEETWARD_FUZZ ?? "1:0");
if (!setting) throw new Error("write FLEETWARD_FUZZ as SEED:SECONDS, such as 7:300");
const [seed, seconds] = [Number(setting[1]), Number(setting[2]) / PARSERS.length];
const timeout = (30 * seconds + 600) * 1000;

test.for(PARSERS)("%s: %s accepts or clearly refuses every input", { timeout }, async ([file, name], t) => {
  const limits = { cpuSeconds: 20, memoryMiB: 768 };
  const tally = await fuzz({ file, name, seed, mutants: 500, seconds, limits }, t.signal);
  if (seconds > 0) console.log(name, tally);
  // Mutants that all fail at the first check, or all pass, would prove little.
  expect(tally.accepted).toBeGreaterThan(10);
  expect(tally.refused).toBeGreaterThan(10);
});

test.for([
  ["crash", "it crashes: TypeError", 20],
  ["hang", "it hangs", 0.3],
  ["bufferHog", "it took over 512 MiB", 20],
  ["leak", "its refusal quotes a secret", 20],
] as const)(
  "a planted %s is caught, with its seed and input",
  { timeout },
  async ([name, problem, cpuSeconds], t) => {
    const limits = { cpuSeconds, memoryMiB: 512 };
    const run = { file: "planted", name, seed: 7, mutants: 100, seconds: 0, limits };
    const failure = await fuzz(run, t.signal).catch((error) => error);
    expect(failure.message).toMatch(new RegExp(`^${name}, seed 7, input \\d+: ${problem}`));
    expect(failure.message).toContain('The input starts "fault"');
    rmSync(failure.folder, { recursive: true });
  },
);
