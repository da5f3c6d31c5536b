import * as z from "zod";
import { stringAt } from "../data/json.ts";
import type { KubeObject } from "../kube/resource.ts";

/** Checks only what names the object, and passes it on untouched. */
export const kubeObject = z.custom<KubeObject>(
  (value) =>
    Boolean(stringAt(value, "apiVersion") && stringAt(value, "kind") && stringAt(value, "metadata", "name")),
  "not a Kubernetes object",
);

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
