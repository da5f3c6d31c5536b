import { DAYS, END_TIME, START_TIME, type Maintenance, type Window } from "@fleetward/shared/api/standstill";
import { timestamp } from "@fleetward/shared/runtime/time";
import { DAY_MS, zoneNamed, type Zone } from "./zone.ts";

/** A weekly window that daylight saving time skips comes a week later. */
const DAYS_AHEAD = 16;

export interface WindowState {
  readonly isOpen: boolean;
  /** When that changes. Undefined for windows that never close, or cannot be read. */
  readonly until: number | undefined;
  /** The state in words, such as `closed until …`. */
  readonly words: string;
  /** Set if the windows cannot be read, which keeps them closed. */
  readonly isInvalid?: true;
}

/** Every delivery asks before it sends, and a cached object never changes. */
const known = new WeakMap<Maintenance, { from: number; state: WindowState }>();

function msOf(time: string): number {
  return (Number(time.slice(0, 2)) * 60 + Number(time.slice(3))) * 60_000;
}

function isValid({ days, start, end }: Window): boolean {
  const hasDays = !days || (days.length > 0 && days.every((day) => DAYS.includes(day)));
  return hasDays && START_TIME.test(start) && END_TIME.test(end) && start !== end;
}

/** The spans in which a window is open, from yesterday on, by their start. */
function openings(windows: readonly Window[], zone: Zone, now: number): [number, number][] {
  const today = Math.floor(zone.wallTime(now) / DAY_MS) * DAY_MS;
  const midnights = Array.from({ length: DAYS_AHEAD + 1 }, (_, index) => today + (index - 1) * DAY_MS);
  const spans = windows.flatMap(({ days = DAYS, start, end }) => {
    const [from, to] = [msOf(start), msOf(end) + (end < start ? DAY_MS : 0)];
    return midnights
      .filter((midnight) => days.some((day) => day === DAYS[new Date(midnight).getUTCDay()]))
      .map((midnight): [number, number] => [zone.instantOf(midnight + from), zone.instantOf(midnight + to)]);
  });
  return spans.filter(([from, to]) => from < to).sort(([a], [b]) => a - b);
}

function invalid(cause: string): WindowState {
  return { isOpen: false, until: undefined, words: `closed, because ${cause}`, isInvalid: true };
}

function workOut({ timeZone, windows }: Maintenance, now: number): WindowState {
  const zone = zoneNamed(timeZone);
  if (!zone) return invalid(`the hub knows no time zone ${timeZone}`);
  const spans = windows.every(isValid) ? openings(windows, zone, now).filter(([, to]) => to > now) : [];
  const [next] = spans;
  if (!next) return invalid("a window's days, start or end are not valid");
  const isOpen = next[0] <= now;
  // Windows that touch or overlap are one.
  const until = isOpen
    ? spans.reduce((end, [from, to]) => (from <= end ? Math.max(end, to) : end), now)
    : next[0];
  if (isOpen && until > now + (DAYS_AHEAD - 4) * DAY_MS)
    return { isOpen, until: undefined, words: "always open" };
  const wall = new Date(zone.wallTime(until));
  const local = `${DAYS[wall.getUTCDay()]} ${wall.toISOString().slice(11, 16)} ${timeZone}`;
  return { isOpen, until, words: `${isOpen ? "open" : "closed"} until ${timestamp(until)} (${local})` };
}

/** Whether one of a member's maintenance windows is open at a time. They go by the clocks of their zone. */
export function windowState(maintenance: Maintenance, now: number): WindowState {
  const last = known.get(maintenance);
  if (last && last.from <= now && now < (last.state.until ?? last.from + DAY_MS)) return last.state;
  const state = workOut(maintenance, now);
  known.set(maintenance, { from: now, state });
  return state;
}
