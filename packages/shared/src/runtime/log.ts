import { pino, destination, stdTimeFunctions, type DestinationStream, type Logger } from "pino";

export type Log = Logger;

/** JSON lines, by default on standard error. */
export function createLog(name: string, level: string, to?: DestinationStream): Log {
  return pino(
    {
      name,
      level,
      base: {},
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    to ?? destination({ fd: 2, sync: true }),
  );
}

/** For the record of what users did, which a quieter log level must not hide. Only tests are silent. */
export function auditLog(log: Log, fields: object): Log {
  return log.child({ audit: true, ...fields }, { level: log.level === "silent" ? "silent" : "info" });
}
