import * as z from "zod";
import { conditionHolds, MAX_PROBLEMS, type Condition } from "./conditions.ts";
import { CONDITION } from "./names.ts";
import { count, text } from "./schema.ts";

export const UNLOCK_LIMITS = {
  /** The longest that one request lasts. */
  ms: 24 * 3_600_000,
  /** How many of a placement's unlocks a member remembers. */
  records: 3,
  /** What one record lists. */
  changes: 50,
  pathLength: 300,
  valueLength: 200,
  userLength: 330,
} as const;

function time(description: string): z.ZodString {
  return z.string().max(40).meta({ description, format: "date-time" });
}

const period = {
  by: text("The user who last ran `fleetward member unlock`.", UNLOCK_LIMITS.userLength),
  since: time("When the unlock began, by the clock of the member's API server."),
  until: time("When it runs out."),
};

export const unlockRequest = z
  .object({
    ...period,
    lockedAt: time("When `fleetward member lock` ended it.").optional(),
    controllers: z
      .array(z.string())
      .describe("The field managers that had written the objects before, and whose additions stay.")
      .optional(),
    earlierFields: z
      .array(
        z.object({
          object: text("The object's key.", 900),
          fields: z.string().describe("The set of fields, as JSON."),
        }),
      )
      .describe("The fields that people had added before, which stay too.")
      .optional(),
  })
  .describe("The latest request to lift the guard and the repair. `fleetward member unlock` writes it.");
export type UnlockRequest = z.infer<typeof unlockRequest>;

const value = (description: string): z.ZodOptional<z.ZodString> =>
  text(description, UNLOCK_LIMITS.valueLength).optional();

const change = z.object({
  object: text("The object, as `Kind namespace/name`.", 1000),
  action: z
    .enum(["Added", "Changed", "Removed", "Deleted", "Replaced"])
    .describe("What happened to a field, or with Deleted and Replaced, to the whole object."),
  path: text("The field, as a JSON Pointer.", UNLOCK_LIMITS.pathLength).optional(),
  from: value("The hub's value, as JSON. Left out where it could be Secret data."),
  to: value("The member's value, likewise."),
});
export type HandChange = z.infer<typeof change>;

const record = z.object({
  ...period,
  phase: z
    .enum(["Unlocked", "Restoring", "Ended"])
    .describe("Restoring means that the guard is back, and some objects are not yet being repaired."),
  ended: time("When it ran out, or was ended.").optional(),
  changedObjects: count("How many objects were changed on the member."),
  changes: z.array(change).max(UNLOCK_LIMITS.changes).describe("The first of the changes.").optional(),
  unlisted: count("How many more changes there are.").optional(),
  waiting: z
    .array(z.string().max(1000))
    .max(MAX_PROBLEMS)
    .describe("The first objects for which a change from the hub waits.")
    .optional(),
});
export type UnlockRecord = z.infer<typeof record>;

export const unlockRecords = z
  .array(record)
  .max(UNLOCK_LIMITS.records)
  .describe("The latest unlocks on the member, newest first, and what was changed during each.");

/** Whether a binding's member was unlocked when it last reported, so that a person is at work there. */
export function isUnlocked(binding: { status?: { conditions?: Condition[] } } | undefined): boolean {
  return conditionHolds(binding, CONDITION.unlocked);
}
