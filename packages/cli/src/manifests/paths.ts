import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { getSystemErrorMessage } from "node:util";
import { sortedBy } from "@fleetward/shared/data/order";
import { Budget, refusal } from "@fleetward/shared/manifests/limits";
import type { Manifest } from "@fleetward/shared/manifests/objects";
import { locateManifests } from "@fleetward/shared/manifests/read";

const STDIN = "<stdin>";
const EXTENSIONS = /\.(json|yaml|yml)$/;

/** Like kubectl, this follows links to files but not to folders. */
async function* filesIn(folder: string): AsyncGenerator<string> {
  for (const entry of sortedBy(await readdir(folder, { withFileTypes: true }), ({ name }) => name)) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) yield* filesIn(path);
    else if (EXTENSIONS.test(entry.name)) yield path;
  }
}

async function readStream(stream: Readable, name: string, budget: Budget): Promise<Manifest[]> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > budget.bytesLeft) throw budget.exceeded("bytes", name);
  }
  return locateManifests(Buffer.concat(chunks), name, budget);
}

async function readPath(path: string, budget: Budget): Promise<Manifest[]> {
  if (/^https?:\/\//.test(path)) throw refusal("-f", "addresses are not fetched; pipe the download to -f -");
  try {
    const files = (await stat(path)).isDirectory() ? filesIn(path) : [path];
    const manifests: Manifest[] = [];
    for await (const file of files)
      manifests.push(...(await readStream(createReadStream(file), file, budget)));
    return manifests;
  } catch (error) {
    const { errno, path: failed = path } = error as NodeJS.ErrnoException;
    if (errno === undefined) throw error;
    throw refusal(failed, `${getSystemErrorMessage(errno)}; give -f a file or folder that you can read`);
  }
}

/** The objects in the files, folders and `-` of `-f` flags. */
export async function readPaths(paths: readonly string[], stdin?: Readable): Promise<Manifest[]> {
  const budget = new Budget();
  const manifests: Manifest[] = [];
  for (const path of new Set(paths)) {
    const found = await (path === "-"
      ? readStream(stdin ?? process.stdin, STDIN, budget)
      : readPath(path, budget));
    // Each one counts: a failed `helm template` beside a good file would otherwise remove the release.
    if (found.length === 0) {
      throw path === "-"
        ? refusal(STDIN, "there are no objects; check the command that was to print them")
        : refusal(path, "there are no objects; give a manifest, or a folder with .yaml, .yml or .json files");
    }
    manifests.push(...found);
  }
  return manifests;
}
