// V8 sizes its heap by the machine's memory, and after a burst would hold several times what an agent uses. Each setting
// here is read when it is needed, so it works however the process was started. None is a limit.
import { getHeapSpaceStatistics, getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { Clock } from "./clock.ts";
import { every } from "./wait.ts";

const MIB = 2 ** 20;
const CHECK_MS = 500;
/** Past this, a larger young generation saves much time, and the room for old garbage is what takes the memory. */
const LARGE_HEAP = 96 * MIB;
const LARGE_YOUNG = 24 * MIB;
/** The share of its time that an agent at rest spends working. */
const RESTING = 0.05;
/** The growth that is worth a pause of a fifth of a second. */
const WORTH_COLLECTING = 8 * MIB;

function isLarge(): boolean {
  return getHeapStatistics().used_heap_size > LARGE_HEAP;
}

export function keepHeapSmall(clock: Clock): void {
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=50");
  every(clock, CHECK_MS, () => {
    if (!isLarge()) return;
    const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
    setFlagsFromString(`--semi-space-growth-factor=${young && young.space_size < LARGE_YOUNG ? 2 : 1}`);
    setFlagsFromString("--heap-growing-percent=30");
  });
}

/**
 * For an agent that runs on every cluster, and mostly waits. It does without the last of V8's compilers, which takes
 * more memory than it saves time here, and gives back what a burst of work took as soon as that is over.
 */
export function stayLean(clock: Clock): void {
  setFlagsFromString("--no-turbofan");
  // So small a young generation is cleared sooner than a second thread can start on it.
  setFlagsFromString("--no-parallel-scavenge");
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc") as (options: object) => void;
  let [cpuTime, least] = [clock.cpuTime(), process.memoryUsage.rss()];
  let wasResting = false;
  every(clock, CHECK_MS, () => {
    const isResting = clock.cpuTime() - cpuTime < RESTING * CHECK_MS;
    if (isResting && wasResting && process.memoryUsage.rss() > least + WORTH_COLLECTING && !isLarge()) {
      collect({ type: "major", execution: "sync", flavor: "last-resort" });
      // The pages are given back a moment later.
      least = Infinity;
    } else least = Math.min(least, process.memoryUsage.rss());
    [cpuTime, wasResting] = [clock.cpuTime(), isResting];
  });
}
