import { escapeUnprintable } from "@fleetward/shared/data/display";
import { isRecord } from "@fleetward/shared/data/json";
import { UserError } from "@fleetward/shared/errors";
import { MAX_DEPTH, MIB, TOO_DEEP } from "@fleetward/shared/manifests/limits";

/** No API server accepts a larger request. */
export const MAX_RESULT_BYTES = 3 * MIB;
export const TOO_LARGE = `the result is larger than the limit of ${MAX_RESULT_BYTES / MIB} MiB; add less to it`;

/** The message reaches a status, so it may name paths and keys but never an object's data. */
export function refuse(message: string): never {
  throw new UserError(escapeUnprintable(message));
}

/** Refuses a value that would nest too deeply if it were put `depth` levels down. */
export function checkDepth(value: unknown, depth = 0): void {
  if (depth > MAX_DEPTH) refuse(TOO_DEEP);
  if (Array.isArray(value) || isRecord(value))
    for (const item of Object.values(value)) checkDepth(item, depth + 1);
}

export function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}
