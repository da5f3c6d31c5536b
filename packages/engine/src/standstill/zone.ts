// A wall time is what a zone's clocks show, as the milliseconds at which clocks in UTC show the same.

export const DAY_MS = 86_400_000;

const OFFSET = /([-+])(\d\d):(\d\d)$/;

export interface Zone {
  wallTime(instant: number): number;
  /** The first instant at which clocks show this time or a later one. They skip some times, and show others twice. */
  instantOf(wall: number): number;
}

/** Undefined if there is no zone of that name. */
export function zoneNamed(timeZone: string): Zone | undefined {
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }

  function offsetAt(instant: number): number {
    const [, sign, hours = 0, minutes = 0] = OFFSET.exec(format.format(instant)) ?? [];
    return (sign === "-" ? -60_000 : 60_000) * (Number(hours) * 60 + Number(minutes));
  }

  function instantOf(wall: number): number {
    const [before, after] = [offsetAt(wall - DAY_MS), offsetAt(wall + DAY_MS)];
    const fitting = [before, after].find((offset) => offsetAt(wall - offset) === offset);
    if (fitting !== undefined) return wall - fitting;
    // The time is skipped, so find the moment at which the clocks jump over it.
    let [low, high] = [wall - after, wall - before];
    while (high - low > 1) {
      const middle = Math.floor((low + high) / 2);
      if (offsetAt(middle) === before) low = middle;
      else high = middle;
    }
    return high;
  }

  return { wallTime: (instant) => instant + offsetAt(instant), instantOf };
}
