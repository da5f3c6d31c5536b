import * as z from "zod";
import { withRules } from "./schema.ts";
import { labelSelector } from "./selectors.ts";

const keyGlobs = z
  .array(
    z
      .string()
      .max(317)
      .regex(/^([-a-z0-9*?]+\/)?[-a-z0-9.*?]+$/),
  )
  .max(100);

/** The API server drops a null unless its field is nullable, and a dropped field would widen the selector. */
function keptWhenBlank<T extends z.ZodType>(field: T, description: string): z.ZodOptional<T> {
  return field.meta({ ...field.meta(), description, nullable: true }).optional();
}

const fields = {
  names: keptWhenBlank(
    keyGlobs.min(1),
    "Names of ClusterPlacements, and namespace/name of Placements, with * and ? as wildcards.",
  ),
  labelSelector: keptWhenBlank(
    labelSelector,
    "Labels of the placement, which its writers can change. With names, both must match.",
  ),
  exclude: keptWhenBlank(keyGlobs, "Placements to leave out, written as in names."),
};

const PRESENT = Object.keys(fields).map((field) => `(has(self.${field}) ? 1 : 0)`);

export const placementSelector = withRules(z.object(fields), {
  rule: `size(dyn(self)) == ${PRESENT.join(" + ")}`,
  message: "a field is blank; fill it in, or write placements: {} for every placement",
});
export type PlacementSelector = z.infer<typeof placementSelector>;
