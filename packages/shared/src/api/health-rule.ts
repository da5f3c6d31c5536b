import * as z from "zod";
import { text } from "./schema.ts";
import { objectFields } from "./selectors.ts";

export const healthRule = z.object({
  apiVersion: objectFields.apiVersion.describe(
    "The group and version, such as apps/v1. Only the group is compared. Omitted: any group.",
  ),
  kind: text("The kind that the rule judges. Secrets cannot be judged.", 63).regex(/^[A-Za-z][-A-Za-z0-9]*$/),
  name: objectFields.name,
  expression: text("A CEL expression that is true when the object, `self`, is healthy.", 4096),
});
export type HealthRule = z.infer<typeof healthRule>;
