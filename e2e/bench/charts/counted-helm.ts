import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { shellWord } from "@fleetward/sandbox/env-file";
import type { Layout } from "@fleetward/sandbox/layout/layout";

export interface CountedHelm {
  /** Finds a `helm` that notes each run, and then becomes the real one. */
  PATH: string;
  runs(): number;
}

export function countHelm(layout: Layout): CountedHelm {
  const folder = join(layout.state, "counted-helm");
  const tally = join(folder, "tally");
  mkdirSync(folder);
  writeFileSync(tally, "");
  const script = `#!/bin/sh\necho >>${shellWord(tally)}\nexec ${shellWord(layout.read().tools.helm)} "$@"\n`;
  writeFileSync(join(folder, "helm"), script, { mode: 0o755 });
  return { PATH: `${folder}${delimiter}${process.env.PATH}`, runs: () => statSync(tally).size };
}
