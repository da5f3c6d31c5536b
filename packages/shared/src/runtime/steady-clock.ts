import type { Clock } from "./clock.ts";
import { every } from "./wait.ts";

/** A smaller step of the time of day, such as a time server makes, only shifts a wait by as much. */
const JUMP_MS = 5000;

/**
 * A clock whose time of day never jumps, so that no deadline or age is worked out across a jump. A brief one goes
 * unseen. One that lasts is reported, and the caller must then start over with a new clock.
 */
export function steadyClock(clock: Clock, until: AbortSignal, jumped: () => void): Clock {
  let offset = clock.now() - clock.elapsed();
  /** Gives whether the time of day is near what was expected. */
  function follow(): boolean {
    const present = clock.now() - clock.elapsed();
    if (Math.abs(present - offset) > JUMP_MS) return false;
    offset = present;
    return true;
  }
  const stop = every(clock, JUMP_MS, () => {
    if (until.aborted) stop();
    else if (!follow()) jumped();
  });
  return {
    now: () => (follow() ? clock.now() : Math.round(clock.elapsed() + offset)),
    elapsed: () => clock.elapsed(),
    cpuTime: () => clock.cpuTime(),
    after: (ms, task, options) => clock.after(ms, task, options),
    nextTurn: (task) => clock.nextTurn(task),
    random: () => clock.random(),
    randomBytes: (count) => clock.randomBytes(count),
    slicer: clock.slicer,
  };
}
