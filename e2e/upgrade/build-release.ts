import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { attempt, run } from "@fleetward/sandbox/processes/run";
import { cacheFolder } from "@fleetward/sandbox/tools/locations";
import { UserError } from "@fleetward/shared/errors";

const REPOSITORY = join(import.meta.dirname, "..", "..");

async function requireCommit(commit: string): Promise<void> {
  const git = (...args: string[]) => attempt("git", ["-C", REPOSITORY, ...args]);
  if ((await git("cat-file", "-e", `${commit}^{commit}`)).status === 0) return;
  const shallow = (await git("rev-parse", "--is-shallow-repository")).stdout.trim() === "true";
  const remedy = shallow
    ? "this shallow clone lacks; run `git fetch --unshallow`"
    : `is not in ${REPOSITORY}; run it in a git clone that has the project's whole history`;
  throw new UserError(`the upgrade test builds the released commit ${commit}, which ${remedy}`);
}

/** Gives the folder of a commit's unpacked npm package. The commit's own Makefile builds it, once, into the cache. */
export async function buildRelease(commit: string): Promise<string> {
  const home = join(cacheFolder(), `release-${commit}`);
  if (existsSync(home)) return home;
  await requireCommit(commit);
  console.error(`Building the released commit into ${home}`);
  mkdirSync(cacheFolder(), { recursive: true });
  const scratch = mkdtempSync(`${home}.`);
  try {
    const archive = join(scratch, "source.tar");
    const source = join(scratch, "source");
    await run("git", ["-C", REPOSITORY, "archive", "--prefix=source/", `--output=${archive}`, commit]);
    await run("tar", ["-xf", archive, "-C", scratch]);
    const { status, stdout, stderr } = await attempt("make", ["-C", source, "package"]);
    if (status !== 0) throw new Error(`\`make package\` failed in the released commit:\n${stdout}${stderr}`);
    const tarball = readdirSync(source).find((name) => name.endsWith(".tgz"))!;
    await run("tar", ["-xzf", join(source, tarball), "-C", scratch]);
    // Another run that shares the cache may have finished first.
    if (!existsSync(home)) renameSync(join(scratch, "package"), home);
    return home;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
