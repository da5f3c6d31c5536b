import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";

/** Where fetched tools are kept. scripts/toolchain.sh follows the same rule. */
export function cacheFolder(env: NodeJS.ProcessEnv = process.env): string {
  return resolve(env.FLEETWARD_CACHE || join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "fleetward"));
}

export function chartFolder(chart: "hub" | "member", root: string = projectRoot()): string {
  return join(root, "charts", chart);
}

export function fleetwardProgram(root: string = projectRoot()): string {
  return join(root, "bin", "fleetward");
}

// This code runs from the sources in tests and from the bundle otherwise, at different depths.
function projectRoot(folder: string = import.meta.dirname): string {
  if (existsSync(join(folder, "bin", "fleetward")) && existsSync(join(folder, "charts"))) return folder;
  if (dirname(folder) === folder) throw new Error(`no Fleetward installation holds ${import.meta.dirname}`);
  return projectRoot(dirname(folder));
}
