import { REASON } from "../api/names.ts";

/**
 * Why an object is not healthy. A healthy one has no verdict. `Progressing` is expected to pass by itself, and is no
 * problem. `Unhealthy` has failed. Neither is Ready.
 */
export interface HealthVerdict {
  reason: typeof REASON.progressing | typeof REASON.unhealthy;
  message: string;
}

/** The verdict on an object that is only starting. Without a message there is none. */
export function progressing(message: string | undefined): HealthVerdict | undefined {
  return message === undefined ? undefined : { reason: REASON.progressing, message };
}

/** The verdict on an object that has failed. Without a message there is none. */
export function failing(message: string | undefined): HealthVerdict | undefined {
  return message === undefined ? undefined : { reason: REASON.unhealthy, message };
}
