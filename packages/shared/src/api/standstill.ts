// What holds a placement or a member still: a suspension, or a maintenance window that is closed.
import * as z from "zod";
import { REASON } from "./names.ts";
import { text, withRules } from "./schema.ts";

export const MAX_REASON = 200;
const MAX_WINDOWS = 20;
export const MAX_FORCED = 50;

/** In the order of `Date`'s numbers. */
export const DAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"] as const;
export const START_TIME = /^([01][0-9]|2[0-3]):[0-5][0-9]$/;
export const END_TIME = /^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$/;
const TIME_ZONE = /^[A-Za-z][-+_/A-Za-z0-9]*$/;

function time(description: string): z.ZodString {
  return z.string().meta({ description, format: "date-time" });
}

export const suspension = z
  .object({
    by: text("Who suspended it. The hub accepts only the writer's own user name.", 512),
    at: time("When. The hub accepts only the present time."),
    reason: text("Why, for whoever reads the status.", MAX_REASON).optional(),
  })
  .describe("While it is set, nothing new is sent or removed. `fleetward suspend` and `resume` write it.");
export type Suspension = z.infer<typeof suspension>;

const window = withRules(
  z.object({
    days: z
      .array(z.enum(DAYS))
      .min(1)
      .max(DAYS.length)
      .describe("The days on which it opens. Omitted: every day.")
      .optional(),
    start: text("When it opens, as HH:MM.", 5).regex(START_TIME),
    end: text("When it closes, as HH:MM, up to 24:00. A time before `start` is on the next day.", 5).regex(
      END_TIME,
    ),
  }),
  { rule: "self.start != self.end", message: "start and end must differ; a whole day is 00:00 to 24:00" },
);
export type Window = z.infer<typeof window>;

export const maintenance = z
  .object({
    timeZone: withRules(text("An IANA time zone, such as Europe/Berlin or UTC.", 64).regex(TIME_ZONE), {
      // `getHours` fails on a zone that the API server does not know. It takes `Local` to mean its own.
      rule: "self != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0",
      message: "must be an IANA time zone, such as Europe/Berlin or UTC",
    }),
    windows: z.array(window).min(1).max(MAX_WINDOWS).describe("The times of the week, in that zone."),
  })
  .describe("When the member may be changed. At other times, changes wait. Omitted: always.");
export type Maintenance = z.infer<typeof maintenance>;

export const forced = z
  .array(
    z.object({
      placement: text("`namespace/name`, or a ClusterPlacement's name. Omitted: all.", 317).optional(),
      until: time("When the exception ends."),
    }),
  )
  .max(MAX_FORCED)
  .describe("Changes that need not wait for a maintenance window. `fleetward member force` writes it.");
export type Forced = z.infer<typeof forced>[number];

export const windowStatus = z
  .object({
    opensAt: time("While all are closed: when the next one opens.").optional(),
    closesAt: time("While one is open: when it closes.").optional(),
  })
  .describe("The member's maintenance windows.");

const REASONS: (string | undefined)[] = [REASON.suspended, REASON.waitingForWindow, REASON.invalidWindow];

/** Whether the hub gives this reason for a change that waits because a placement or a member is held still. */
export function isStandstill(reason: string | undefined): boolean {
  return REASONS.includes(reason);
}
