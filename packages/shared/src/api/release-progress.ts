import * as z from "zod";
import { MAX_MESSAGE } from "./conditions.ts";
import { count, text } from "./schema.ts";

const objectKey = text("The hook, as `group/Kind/namespace/name`.", 900);
const revision = z.string().max(64);

/** How far one release has got with its hooks on one member. */
export const releaseProgress = z.object({
  origin: z
    .string()
    .max(900)
    .describe("Where on the hub its objects come from. Empty for the hub's own objects."),
  revision: revision.describe("The digest of the objects that this is about."),
  action: z.enum(["Install", "Upgrade", "Rollback", "Delete"]).describe("What is being done, or was last."),
  step: z
    .enum(["Before", "Objects", "After", "Done"])
    .describe("Whether it is the turn of the hooks before, the other objects, or the hooks after."),
  run: count("Rises with each attempt. It is 0 until the first."),
  finished: z.array(objectKey).describe("The hooks of this step that have succeeded."),
  failure: z
    .object({
      object: objectKey,
      message: z.string().max(MAX_MESSAGE).describe("The cause."),
      time: count("When it was noticed, in milliseconds since 1970."),
    })
    .describe("The hook that stopped this step.")
    .optional(),
  admitted: revision.describe("The revision whose objects may be applied.").optional(),
  history: z.array(revision).describe("The last revisions that were admitted, to tell a rollback."),
  owed: z
    .enum(["Install", "Upgrade", "Rollback"])
    .describe("The action whose hooks have yet to succeed after the objects.")
    .optional(),
  deleteHooks: z.array(objectKey).describe("The hooks to run when the release is removed."),
  retry: z.string().max(64).describe("The digest of the last request to retry.").optional(),
});
export type ReleaseProgress = z.infer<typeof releaseProgress>;
