// Installs the package as a user with Node 20, an empty cache, no pnpm and no conda tool would.
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { attempt, run } from "../../packages/sandbox/src/processes/run.ts";
import { fetchPackage } from "../../packages/sandbox/src/tools/fetch.ts";
import { ensureTools } from "../../packages/sandbox/src/tools/install.ts";
import { cacheFolder } from "../../packages/sandbox/src/tools/locations.ts";
import { KUBERNETES_VERSION, nodePin, pins } from "../../packages/sandbox/src/tools/pins.ts";
import { releaseFiles } from "../../packages/sandbox/src/tools/releases.ts";
import { barePath, type Mirror, startMirror } from "../../packages/sandbox/src/tools/test-mirror.ts";
import { VERSION } from "../../packages/shared/src/version.ts";

const OLD_NODE = nodePin("20.20.2");
// Not toMatchObject, so that a failure shows the output.
const SUCCEEDED = { status: 0, stdout: expect.any(String), stderr: expect.any(String) };
const checkout = join(import.meta.dirname, "../..");
const scratch = mkdtempSync(join(tmpdir(), "fleetward-install-"));
const repository = join(scratch, "repository");
let mirror: Mirror;
let path: string;

/** Commits the work tree to a repository of its own, so that uncommitted edits are tested too. */
async function snapshot() {
  const listed = await run("git", [
    "-C",
    checkout,
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
  ]);
  for (const file of listed.split("\0")) {
    if (file !== "" && existsSync(join(checkout, file))) cpSync(join(checkout, file), join(repository, file));
  }
  const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  for (const step of [["init"], ["add", "."], ["commit", "-m", "Snapshot"]]) {
    await run("git", ["-C", repository, ...author, ...step]);
  }
}

beforeAll(async () => {
  const oldNode = join(cacheFolder(), `node-${OLD_NODE.version}`);
  if (!existsSync(oldNode)) await fetchPackage(OLD_NODE, oldNode);
  const npm = existsSync(join(oldNode, "bin/npm")) ? [] : ["npm"];
  const system = ["git", "sed", "mktemp", "rm", "mkdir", "uname", ...npm];
  path = `${join(oldNode, "bin")}:${barePath(join(scratch, "path"), system)}`;

  mirror = await startMirror();
  const tools: Record<string, string> = await ensureTools();
  const files = Object.values(pins(KUBERNETES_VERSION)).flatMap((pin) => releaseFiles(pin));
  for (const file of files) if (!mirror.files.has(file.url)) mirror.publish(file, tools[file.program]!);
  // A conda build of Node needs the libraries beside it, so the mirror's Node is a script that runs this one.
  writeFileSync(join(scratch, "node"), `#!/bin/sh\nexec '${process.execPath}' "$@"\n`, { mode: 0o755 });
  mirror.publish(releaseFiles(nodePin(process.versions.node))[0]!, join(scratch, "node"));
  await snapshot();
});

afterAll(() => {
  mirror?.close();
  rmSync(scratch, { recursive: true, force: true });
});

/** Runs `npm install` as a new user, and checks what needs no sandbox. */
async function install(source: string, where: "globally" | "in a project") {
  const home = mkdtempSync(join(scratch, "a user-"));
  const global = where === "globally";
  const installed = join(home, global ? "lib" : "", "node_modules/fleetward");
  const env = {
    PATH: `${join(home, global ? "bin" : "node_modules/.bin")}:${path}`,
    FLEETWARD_CACHE: join(home, "cache"),
    FLEETWARD_MIRROR: mirror.url,
    KUBECONFIG: join(home, ".sandbox/hub.kubeconfig"),
    KUBECACHEDIR: join(home, "kube"),
  };
  const shell = (script: string, ...args: string[]) =>
    attempt("sh", ["-ec", `cd "$0"; ${script}`, home, ...args], { env });

  writeFileSync(join(home, "package.json"), "{}");
  expect(await shell(`npm install ${global ? '--global --prefix "$PWD"' : ""} "$1"`, source)).toEqual(
    SUCCEEDED,
  );
  expect(readFileSync(join(installed, "bundle/THIRD-PARTY-NOTICES.txt"), "utf8")).toMatch(
    /^commander [\d.]+ \(MIT\)\n[^=]*Permission is hereby granted/m,
  );
  expect(await shell("fleetward version")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error: fleetward needs Node 24 or later and found v20.*\n$/),
  });
  return { shell, installed };
}

test.each([
  ["the tarball", "in a project", join(checkout, `fleetward-${VERSION}.tgz`)],
  ["git", "globally", `git+file://${repository}`],
] as const)("installed from %s %s, the command runs a sandbox", async (_, where, source) => {
  const { shell, installed } = await install(source, where);
  onTestFinished(async () => {
    await shell("fleetward sandbox down");
  });
  const up = await shell("fleetward sandbox up --members 1");
  expect(up).toEqual(SUCCEEDED);
  expect(up.stderr.match(/^Fetching /gm)).toHaveLength(6);
  const place = 'kubectl apply -f "$1/examples/shop"; kubectl fleetward status shop -n shop --wait';
  expect(await shell(`. .sandbox/env; ${place}`, installed)).toEqual(SUCCEEDED);
  expect(await shell("kubectl-fleetward no-such-command")).toMatchObject({ status: 2 });
  expect(await shell("fleetward sandbox down")).toEqual(SUCCEEDED);
});

test.each([
  ["the tarball", "globally", join(checkout, `fleetward-${VERSION}.tgz`)],
  ["git", "in a project", `git+file://${repository}`],
] as const)("installed from %s %s, both commands run on a Node 24 from PATH", async (_, where, source) => {
  const { shell } = await install(source, where);
  const outcome = await shell(
    'PATH="$1:$PATH"; fleetward version; kubectl-fleetward version',
    dirname(process.execPath),
  );
  expect(outcome).toEqual({ status: 0, stdout: `fleetward ${VERSION}\n`.repeat(2), stderr: "" });
});
