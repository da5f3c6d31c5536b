import * as z from "zod";
import { LABEL_KEY, LABEL_VALUE, text, withRules } from "./schema.ts";

const labelValue = z.string().max(63).regex(LABEL_VALUE);

const requirement = withRules(
  z.object({
    key: text("The label's key.", 317).regex(LABEL_KEY),
    operator: z
      .enum(["In", "NotIn", "Exists", "DoesNotExist"])
      .describe("How the label relates to the values."),
    values: z.array(labelValue).max(256).describe("The values for In and NotIn.").optional(),
  }),
  {
    rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
    message: "In and NotIn need values, and Exists and DoesNotExist take none",
  },
);

export const labelSelector = withRules(
  z.object({
    matchLabels: z.record(z.string(), labelValue).describe("Labels that must all be present.").optional(),
    matchExpressions: z.array(requirement).max(32).describe("Requirements that must all hold.").optional(),
  }),
  {
    rule: "(has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions) && size(self.matchExpressions) > 0)",
    message: "needs matchLabels or matchExpressions: an empty selector never means all",
  },
);
export type LabelSelector = z.infer<typeof labelSelector>;

const memberGlobs = z.array(z.string().regex(/^[-a-z0-9*?]{1,63}$/)).max(1000);

export const clusterFields = {
  names: memberGlobs
    .min(1)
    .describe('Member names, with * and ? as wildcards. ["*"] is every member.')
    .optional(),
  labelSelector: labelSelector
    .describe("Labels of the MemberCluster. With names, both must match.")
    .optional(),
  exclude: memberGlobs.describe("Member names to leave out, with * and ? as wildcards.").optional(),
};

export const NAMES_OR_LABELS = {
  rule: "has(self.names) || has(self.labelSelector)",
  message: 'needs names or labelSelector; write names: ["*"] for every member',
};

export const clusterSelector = withRules(z.object(clusterFields), NAMES_OR_LABELS);
export type ClusterSelector = z.infer<typeof clusterSelector>;

export const objectFields = {
  apiVersion: text("The group and version, such as apps/v1. Omitted: any group, in its preferred version.")
    .regex(/^([a-z0-9][-a-z0-9.]*\/)?[a-z][-a-z0-9]*$/)
    .optional(),
  kind: text("The kind, such as Deployment, or * for every kind. Omitted: every kind.", 63)
    .regex(/^(\*|[A-Za-z][-A-Za-z0-9]*)$/)
    .optional(),
  name: text("The object's name, with * and ? as wildcards.").optional(),
  labelSelector: labelSelector.describe("The object's labels.").optional(),
};

export const namespaceField = text(
  "The object's namespace, with * and ? as wildcards. Omitted: any, or none.",
  63,
)
  .regex(/^[-a-z0-9*?]+$/)
  .optional();

export type ObjectSelector = z.infer<z.ZodObject<typeof objectFields>> & { namespace?: string };
