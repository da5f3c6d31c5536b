import * as z from "zod";
import { count, text } from "./schema.ts";

const at = count("When, in milliseconds since 1970.");

export const lostMembers = z
  .array(
    z.object({
      member: text("The member.", 63),
      had: count("How many members the placement had until then."),
      at,
    }),
  )
  .describe("The members that stopped matching lately. They count towards holding the next removal.");

export const peaks = z
  .array(
    z.object({
      envelope: text("The envelope or pack. Without one, the entry is for all objects.", 1024).optional(),
      had: count("How many objects the member had until then."),
      at,
    }),
  )
  .describe("What the member had before objects stopped matching lately. The next removal is judged by it.");

export type LostMember = z.infer<typeof lostMembers>[number];
export type Peak = z.infer<typeof peaks>[number];
