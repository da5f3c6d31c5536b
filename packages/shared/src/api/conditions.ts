import * as z from "zod";
import { firstBy } from "../data/order.ts";
import { truncate } from "../errors.ts";
import { timestamp } from "../runtime/time.ts";
import { REASON } from "./names.ts";
import { count, keyedBy, text } from "./schema.ts";

export const MAX_MESSAGE = 1000;
/** How many problems a status lists. Its counts cover them all. */
export const MAX_PROBLEMS = 10;

const condition = z.object({
  type: text("The aspect that the condition is about.", 316),
  status: z.enum(["True", "False", "Unknown"]).describe("Whether the condition holds."),
  reason: text("The cause, in one CamelCase word.", 1024).optional(),
  message: z.string().max(32_768).describe("The cause, and what to do about it.").optional(),
  observedGeneration: count("The generation that the condition describes.").optional(),
  lastTransitionTime: z
    .string()
    .meta({ description: "When the status last changed.", format: "date-time" })
    .optional(),
});
export type Condition = z.infer<typeof condition>;

export const conditions = keyedBy(
  // Atomic, since the API server takes a quarter longer over a status whose conditions have an owner for each field.
  z
    .array(condition.meta({ "x-kubernetes-map-type": "atomic" }))
    .describe("The current state, one entry for each type."),
  "type",
);

export const problem = z.object({
  object: z.string().max(MAX_MESSAGE).describe("The object, as `Kind namespace/name`.").optional(),
  reason: text("The cause, in one CamelCase word.", 64),
  message: z.string().max(MAX_MESSAGE).describe("The cause, and what to do about it."),
});
export type Problem = z.infer<typeof problem>;

export function problemList(description: string): z.ZodArray<typeof problem> {
  return z.array(problem).max(MAX_PROBLEMS).describe(description);
}

/** The first problems in a stable order, cut to fit a status. What is only starting never displaces a failure. */
export function firstProblems<T extends Problem>(problems: Iterable<T>): T[] {
  const order = ({ object = "", reason, message }: T): string =>
    `${reason === REASON.progressing ? 1 : 0}${object} ${reason} ${message}`;
  return firstBy(problems, MAX_PROBLEMS, order).map((item) => ({
    ...item,
    message: truncate(item.message, MAX_MESSAGE),
  }));
}

/** What a binding's status lists: the objects that are not applied, and then those that are not healthy. */
export function bindingProblems(failed: Problem[], unhealthy: Problem[]): Problem[] | undefined {
  const problems = [...firstProblems(failed), ...firstProblems(unhealthy)].slice(0, MAX_PROBLEMS);
  return problems.length > 0 ? problems : undefined;
}

export function describeProblem({ object, message }: Problem): string {
  return object ? `${object}: ${message}` : message;
}

/** A condition before it is given its time. `holds` is undefined for Unknown. */
export interface Finding {
  type: string;
  holds: boolean | undefined;
  reason: string;
  message: string;
}

interface HasConditions {
  status?: { conditions?: Condition[] };
}

export function findCondition(object: HasConditions | undefined, type: string): Condition | undefined {
  return object?.status?.conditions?.find((item) => item.type === type);
}

export function conditionHolds(object: HasConditions | undefined, type: string): boolean {
  return findCondition(object, type)?.status === "True";
}

/** Whether a reason says only that a change is on its way. */
export function isOnItsWay(reason: string | undefined): boolean {
  return reason === REASON.pending || reason === REASON.progressing;
}

/** Conditions for an object's status. One whose status has not changed keeps its time. */
export function toConditions(
  findings: Finding[],
  object: HasConditions & { metadata: { generation?: number } },
  now: number,
): Condition[] {
  return findings.map(({ type, holds, reason, message }) => {
    const known = holds ? "True" : "False";
    const status = holds === undefined ? "Unknown" : known;
    const before = findCondition(object, type);
    return {
      type,
      status,
      reason,
      message: truncate(message, MAX_MESSAGE),
      observedGeneration: object.metadata.generation,
      lastTransitionTime: (before?.status === status && before.lastTransitionTime) || timestamp(now),
    };
  });
}
