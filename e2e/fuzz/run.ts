import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inputOf, loadTarget } from "./target.ts";

export interface Run {
  /** The target, as a module in `targets` and its export. */
  file: string;
  name: string;
  seed: number;
  /** The run lasts until it has tried this many mutants, and has spent this much CPU time on mutants. */
  mutants: number;
  seconds: number;
  /** CPU time for one input, and resident memory for the whole process, buffers included. */
  limits: { cpuSeconds: number; memoryMiB: number };
}

class FuzzFailure extends Error {
  /** Holds the whole input. */
  folder = "";
}

/** Fuzzes one parser in a process of its own. A failure names the seed and the input. */
export async function fuzz(run: Run, signal: AbortSignal) {
  const folder = mkdtempSync(join(tmpdir(), "fleetward-fuzz-"));
  // A file, since a pipe would wake this process for every input.
  const log = join(folder, "progress");
  const output = openSync(log, "w");
  // Without a heap limit, garbage would be left to pile up to the cap.
  const heap = `--max-old-space-size=${run.limits.memoryMiB / 2}`;
  const child = spawn(process.execPath, [heap, join(import.meta.dirname, "child.ts"), JSON.stringify(run)], {
    stdio: ["ignore", output, "pipe"],
  });
  closeSync(output);

  let problem = "";
  signal.addEventListener("abort", () => {
    problem ||= "the run was out of time";
    child.kill("SIGKILL");
  });
  child.stderr?.on("data", (text) => (problem += text));
  const [status, killedBy] = await once(child, "close");
  const last = readFileSync(log, "utf8").trimEnd().slice(-200).split("\n").at(-1);
  if (status === 0 || !last) rmSync(folder, { recursive: true });
  if (!last) throw new Error(`the fuzzer did not start: ${problem}`);
  if (status === 0) return JSON.parse(last) as { accepted: number; refused: number; peakMiB: number };

  const input = inputOf(await loadTarget(run.file, run.name), run.seed, Number(last));
  writeFileSync(join(folder, "input"), input);
  const lines = [
    `${run.name}, seed ${run.seed}, input ${last}: ${problem.trim().slice(0, 2000) || `it died of ${killedBy}`}`,
    `The input starts ${JSON.stringify(input.toString("latin1", 0, 500))}`,
    `All its ${input.length} bytes are in ${join(folder, "input")}`,
  ];
  throw Object.assign(new FuzzFailure(lines.join("\n")), { folder });
}
