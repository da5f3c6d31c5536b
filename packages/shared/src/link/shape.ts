import type * as z from "zod";

/** The value as the schema types it, or the name of what is wrong with it. Nothing of the value is quoted. */
export function readShape<T>(schema: z.ZodType<T>, value: unknown): { data: T } | { bad: string } {
  try {
    const result = schema.safeParse(value);
    return result.success ? result : { bad: result.error.issues[0]?.path.join(".") || "body" };
  } catch {
    // The library throws where it expects text or a list and finds a map whose `length` is no number.
    return { bad: "body" };
  }
}
