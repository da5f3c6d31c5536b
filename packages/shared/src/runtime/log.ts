import { pino, destination, stdTimeFunctions, type Logger } from "pino";

export type Log = Logger;

/** JSON lines on standard error. */
export function createLog(name: string, level: string): Log {
  return pino(
    {
      name,
      level,
      base: {},
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    destination({ fd: 2, sync: true }),
  );
}
