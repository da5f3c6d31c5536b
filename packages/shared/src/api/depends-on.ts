import * as z from "zod";
import { text } from "./schema.ts";

export const dependsOn = z.array(text("The placement's name.").regex(/^[a-z0-9][-a-z0-9.]*$/)).max(20);
