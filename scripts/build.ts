// Bundles the command into dist/. Safe while other processes run from dist/ or build it too: a chunk's name
// is a hash of its content, each file appears by rename, and the entry comes last.
import { mkdirSync, readdirSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type BuiltFile, bundleCommand } from "./bundle.ts";

const DAY_MS = 24 * 60 * 60 * 1000;
const root = join(import.meta.dirname, "..");
const dist = join(root, "dist");
const entry = join(dist, "fleetward.mjs");
const started = new Date();

function publish(file: BuiltFile): void {
  const draft = `${file.path}.${process.pid}`;
  writeFileSync(draft, file.contents);
  // Dated at the start, so that a source edited during the build still counts as newer.
  utimesSync(draft, started, started);
  renameSync(draft, file.path);
}

function builtAt(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs;
}

const files = await bundleCommand(root, dist);

const previousBuild = builtAt(entry) ?? 0;
mkdirSync(dist, { recursive: true });
for (const file of files) if (file.path !== entry) publish(file);
for (const file of files) if (file.path === entry) publish(file);

// A running process may yet import a chunk of the build it started from, so recent builds stay.
for (const path of readdirSync(dist).map((name) => join(dist, name))) {
  if ((builtAt(path) ?? Infinity) < previousBuild - DAY_MS) rmSync(path, { force: true, recursive: true });
}
