// A thread of the child process, which still runs while a parser holds the main one.
import { writeSync } from "node:fs";
import { workerData } from "node:worker_threads";
import { cpuSeconds } from "./cpu.ts";

const { progress, limits } = workerData;

function end(problem: string): void {
  writeSync(2, `${problem}\n`);
  process.kill(process.pid, "SIGKILL");
}

let current = { index: -1, since: 0 };
setInterval(() => {
  const index = Atomics.load(progress, 0);
  if (index !== current.index) current = { index, since: cpuSeconds() };
  if (index >= 0 && cpuSeconds() - current.since > limits.cpuSeconds)
    end(`it hangs: one input took over ${limits.cpuSeconds} s of CPU`);
  if (process.memoryUsage.rss() > limits.memoryMiB * 2 ** 20)
    end(`it took over ${limits.memoryMiB} MiB of memory`);
}, 20);
