import { createHash, randomUUID } from "node:crypto";
import { chmodSync, createWriteStream, mkdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { messageOf, UserError } from "@fleetward/shared/errors";
import { run } from "../processes/run.ts";
import { download, shown, type FetchOptions } from "./download.ts";
import type { Pin } from "./pins.ts";
import { hasVersion, onPath, replaceLink } from "./programs.ts";
import { checksumOf, mirrored, releaseFiles, type ReleaseFile } from "./releases.ts";

/** Puts a package's programs in `home`/bin: from conda-forge, or failing that from official releases. */
export async function fetchPackage(pin: Pin, home: string, options: FetchOptions = {}): Promise<void> {
  try {
    mkdirSync(dirname(home), { recursive: true });
  } catch (error) {
    throw new UserError(`cannot make the cache (${messageOf(error)}); set FLEETWARD_CACHE to another folder`);
  }
  // A conda environment cannot be moved. So each fetch has a folder of its own, and a link publishes it
  // when it is whole: an interrupted or concurrent fetch never shows half a tool.
  const draft = `${home}.${randomUUID().slice(0, 8)}`;
  try {
    if (!(await fetchConda(pin, draft, options))) {
      for (const file of releaseFiles(pin)) await fetchRelease(pin, file, draft, options);
    }
    replaceLink(draft, home);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    throw error;
  }
}

/** Gives false without a conda tool, or on a failure, since conda-forge does not build every version for every machine. */
async function fetchConda(pin: Pin, folder: string, { progress, signal }: FetchOptions): Promise<boolean> {
  const [manager] = ["micromamba", "mamba", "conda"].flatMap(onPath);
  if (manager === undefined) return false;
  progress?.(`Fetching ${pin.package} ${pin.version} from conda-forge`);
  const source = ["--override-channels", "--channel", "conda-forge", `${pin.package}==${pin.version}`];
  try {
    await run(manager, ["create", "--yes", "--quiet", "--prefix", folder, ...source], { signal });
    return true;
  } catch (error) {
    signal?.throwIfAborted();
    progress?.(`  ${messageOf(error)}`);
    rmSync(folder, { recursive: true, force: true });
    return false;
  }
}

async function fetchRelease(
  pin: Pin,
  file: ReleaseFile,
  folder: string,
  options: FetchOptions,
): Promise<void> {
  const scratch = join(folder, "download");
  const saved = join(scratch, basename(file.url));
  const program = join(folder, "bin", file.program);
  for (const each of [scratch, dirname(program)]) mkdirSync(each, { recursive: true });
  await saveVerified(file, pin.version, saved, options);
  if (file.member !== undefined) {
    const [tool, args] = saved.endsWith(".zip")
      ? ["unzip", ["-q", saved, file.member, "-d", scratch]]
      : ["tar", ["-xzf", saved, "-C", scratch, "--no-same-owner", file.member]];
    if (onPath(tool).length === 0) throw new UserError(`unpacking ${file.program} needs ${tool}; install it`);
    await run(tool, args, { signal: options.signal });
  }
  renameSync(file.member === undefined ? saved : join(scratch, file.member), program);
  chmodSync(program, 0o755);
  rmSync(scratch, { recursive: true });
  if (!(await hasVersion(program, pin))) {
    throw new UserError(
      `the downloaded ${file.program} does not run here as version ${pin.version}; put that version on PATH, or install micromamba to have another build fetched`,
    );
  }
}

/** Downloads a file to `path`, and throws unless it matches its published checksum. */
export async function saveVerified(
  file: ReleaseFile,
  version: string,
  path: string,
  { progress, signal }: FetchOptions,
): Promise<void> {
  const url = mirrored(file.url, process.env.FLEETWARD_MIRROR);
  const list = mirrored(file.checksums, process.env.FLEETWARD_MIRROR);
  progress?.(`Fetching ${file.program} ${version} from ${url.host}`);
  const wanted = checksumOf(basename(file.url), await text(download(list, 1, { signal })));
  if (wanted === undefined) {
    throw new UserError(
      `${shown(list)} has no checksum for ${basename(file.url)}; check HTTPS_PROXY and FLEETWARD_MIRROR`,
    );
  }
  const hash = createHash("sha256");
  await pipeline(async function* () {
    for await (const chunk of download(url, 500, { progress, signal })) {
      hash.update(chunk);
      yield chunk;
    }
  }, createWriteStream(path));
  if (hash.digest("hex") !== wanted) {
    throw new UserError(
      `${shown(url)} does not match its published checksum and was discarded; try again, or check HTTPS_PROXY and FLEETWARD_MIRROR`,
    );
  }
}
