import { fail, type Meter } from "./meter.ts";
import { overload, type Overload } from "./overload.ts";
import { int, type Types } from "./values.ts";

const MS = 1_000_000n;
const SECOND = 1000n * MS;
const UNITS: Record<string, bigint> = {
  ns: 1n,
  us: 1000n,
  µs: 1000n,
  μs: 1000n,
  ms: MS,
  s: SECOND,
  m: 60n * SECOND,
  h: 3600n * SECOND,
};
/** The years 1 to 9999. */
const [FIRST, END] = [-62_135_596_800n * SECOND, 253_402_300_800n * SECOND];
const DAY_MS = 86_400_000;
/** Parsing or printing a time, and looking up a time zone, cost about this many steps. */
const [TEXT_STEPS, ZONE_STEPS] = [20, 2000];

function timestamp(value: bigint): Types["timestamp"] {
  return value >= FIRST && value < END ? { type: "timestamp", value } : fail("the time is out of range");
}

function duration(value: bigint): Types["duration"] {
  return { type: "duration", value: int(value) };
}

function floor(value: bigint, unit: bigint): bigint {
  return value / unit - (value % unit < 0n ? 1n : 0n);
}

/** Minutes east of UTC, from `+01:30`. */
function minutesOf(offset: string): number | undefined {
  const [, sign, hours, minutes] = /^([+-]?)(\d\d?):(\d\d)$/.exec(offset) ?? [];
  return hours === undefined ? undefined : (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}

function parseTimestamp(text: string, meter: Meter): Types["timestamp"] {
  meter.steps(TEXT_STEPS);
  const [, local = "", fraction = "", offset = ""] =
    /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d:\d\d)$/.exec(text) ?? [];
  const date = new Date(`${local}Z`);
  // JavaScript reads 30 February as a day in March.
  if (Number.isNaN(date.getTime()) || !date.toISOString().startsWith(local)) fail("the text is not a time");
  const ms = date.getTime() - (minutesOf(offset) ?? 0) * 60_000;
  return timestamp(BigInt(ms) * MS + BigInt(fraction.slice(0, 9).padEnd(9, "0")));
}

function parseDuration(text: string, meter: Meter): Types["duration"] {
  const unsigned = text.replace(/^[+-]/, "");
  if (unsigned === "0") return duration(0n);
  const part = /(?=\.?\d)(\d{0,30})(?:\.(\d{0,30}))?(ns|[uµμ]s|ms|s|m|h)/y;
  let total = 0n;
  do {
    meter.steps(TEXT_STEPS);
    const [, whole = "", fraction = "", unit = ""] =
      part.exec(unsigned) ?? fail("the text is not a duration");
    total += (BigInt(whole + fraction) * (UNITS[unit] ?? 0n)) / 10n ** BigInt(fraction.length);
  } while (part.lastIndex < unsigned.length);
  return duration(text.startsWith("-") ? -total : total);
}

function fractionOf(nanoseconds: bigint): string {
  return `.${String(nanoseconds).padStart(9, "0")}`.replace(/\.?0*$/, "");
}

function zoneMinutes(date: Date, timeZone: string): number {
  try {
    const text = date.toLocaleString("en-US", { timeZone, timeZoneName: "longOffset" });
    return minutesOf(/GMT(.{6})/.exec(text)?.[1] ?? "") ?? 0;
  } catch {
    return fail("the time zone is unknown");
  }
}

/** A date whose UTC fields read as a clock in the zone does. */
function clock(time: bigint, zone: string, meter: Meter): Date {
  const date = new Date(Number(floor(time, MS)));
  meter.steps(zone === "UTC" ? TEXT_STEPS : ZONE_STEPS);
  if (zone === "UTC") return date;
  return new Date(date.getTime() + (minutesOf(zone) ?? zoneMinutes(date, zone)) * 60_000);
}

const FIELDS: Record<string, (date: Date) => number> = {
  getFullYear: (date) => date.getUTCFullYear(),
  getMonth: (date) => date.getUTCMonth(),
  getDate: (date) => date.getUTCDate(),
  getDayOfMonth: (date) => date.getUTCDate() - 1,
  getDayOfWeek: (date) => date.getUTCDay(),
  getDayOfYear: (date) => (date.getTime() - new Date(date).setUTCMonth(0, 1)) / DAY_MS,
  getHours: (date) => date.getUTCHours(),
  getMinutes: (date) => date.getUTCMinutes(),
  getSeconds: (date) => date.getUTCSeconds(),
  getMilliseconds: (date) => date.getUTCMilliseconds(),
};
const TOTALS = {
  getHours: 3600n * SECOND,
  getMinutes: 60n * SECOND,
  getSeconds: SECOND,
  getMilliseconds: MS,
};

export const TIMES: Overload[] = [
  overload("timestamp", ["string"], "timestamp", ([text], meter) => parseTimestamp(text, meter)),
  overload("timestamp", ["int"], "timestamp", ([seconds]) => timestamp(seconds * SECOND)),
  overload("duration", ["string"], "duration", ([text], meter) => parseDuration(text, meter)),
  overload("int", ["timestamp"], "int", ([{ value }]) => floor(value, SECOND)),
  overload("string", ["timestamp"], "string", ([{ value }], meter) => {
    const seconds = clock(value, "UTC", meter).toISOString().slice(0, 19);
    return `${seconds}${fractionOf(value - floor(value, SECOND) * SECOND)}Z`;
  }),
  overload("string", ["duration"], "string", ([{ value }], meter) => {
    meter.steps(TEXT_STEPS);
    const size = value < 0n ? -value : value;
    return `${value < 0n ? "-" : ""}${size / SECOND}${fractionOf(size % SECOND)}s`;
  }),
  overload("+", ["duration", "duration"], "duration", ([a, b]) => duration(a.value + b.value)),
  overload("+", ["timestamp", "duration"], "timestamp", ([a, b]) => timestamp(a.value + b.value)),
  overload("+", ["duration", "timestamp"], "timestamp", ([a, b]) => timestamp(a.value + b.value)),
  overload("-", ["duration", "duration"], "duration", ([a, b]) => duration(a.value - b.value)),
  overload("-", ["timestamp", "duration"], "timestamp", ([a, b]) => timestamp(a.value - b.value)),
  overload("-", ["timestamp", "timestamp"], "duration", ([a, b]) => duration(a.value - b.value)),
  ...Object.entries(FIELDS).flatMap(([name, read]) => [
    overload(`.${name}`, ["timestamp"], "int", ([{ value }], meter) =>
      BigInt(read(clock(value, "UTC", meter))),
    ),
    overload(`.${name}`, ["timestamp", "string"], "int", ([{ value }, zone], meter) =>
      BigInt(read(clock(value, zone, meter))),
    ),
  ]),
  ...Object.entries(TOTALS).map(([name, unit]) =>
    overload(`.${name}`, ["duration"], "int", ([{ value }]) => value / unit),
  ),
];
