// Fills bundle/ for the npm package. Unlike dist/, it holds one build and nothing older.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { bundleCommand } from "./bundle.ts";

const folder = resolve("bundle");
const files = await bundleCommand(process.cwd(), folder);
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder);
for (const file of files) writeFileSync(file.path, file.contents);
