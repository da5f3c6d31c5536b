import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Layout } from "./layout/layout.ts";
import { linkPrograms } from "./tools/install.ts";
import { fleetwardProgram } from "./tools/locations.ts";

export function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/** Writes the file that a shell sources to get fleetward, kubectl and helm. */
export function writeEnvFile(layout: Layout): void {
  const { kubectl, helm } = layout.read().tools;
  const { bin } = layout;
  linkPrograms({ kubectl, helm }, bin);
  writeFileSync(
    layout.envFile,
    `export PATH=${shellWord(dirname(fleetwardProgram()))}:${shellWord(bin)}:"$PATH"\n`,
  );
}
