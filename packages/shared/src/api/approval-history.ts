import * as z from "zod";
import { MAX_MESSAGE } from "./conditions.ts";
import { text } from "./schema.ts";

export const MAX_APPROVALS = 20;
export const MAX_USER_NAME = 512;

export const approvalFields = {
  by: text(
    "The user who approved. Absent for an approval from before users were recorded.",
    MAX_USER_NAME,
  ).optional(),
  at: z.string().meta({ description: "When the hub took the approval up.", format: "date-time" }),
};

const approval = z.object({
  kind: z.enum(["Removal", "Move", "Withheld"]).describe("What had been waiting."),
  what: text("What was approved, in words.", MAX_MESSAGE),
  ...approvalFields,
});
export type Approval = z.infer<typeof approval>;

export const approvalHistory = z
  .object({
    history: z.array(approval).max(MAX_APPROVALS).describe("The latest of them, oldest first."),
    tokens: z.array(z.string()).describe("The tokens in the annotations that the history covers.").optional(),
  })
  .describe("Who approved held removals, moves and withheld objects. Stages are in `rollout.history`.");
export type ApprovalHistory = z.infer<typeof approvalHistory>;
