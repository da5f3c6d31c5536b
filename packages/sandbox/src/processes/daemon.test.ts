import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Daemon } from "./daemon.ts";
import { identify } from "./identity.ts";

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "fleetward-daemon-"));
  onTestFinished(async () => {
    for (const daemon of Daemon.allIn(folder)) await daemon.stop("SIGKILL");
    rmSync(folder, { recursive: true });
  });
  return folder;
}

test("a process is found and stopped through its record alone", async () => {
  const folder = scratch();
  const started = new Daemon(folder, "sleeper");
  await started.start("sleep", ["60"]);
  const pid = started.pid!;
  await expect(started.start("sleep", ["60"])).rejects.toThrow("already running");

  const [found] = Daemon.allIn(folder);
  expect(found?.pid).toBe(pid);
  await found?.stop();
  expect(identify(pid)).toBeUndefined();
});

test("a recorded pid that now belongs to another process is left alone", async () => {
  const folder = scratch();
  const other = spawn("sleep", ["60"]);
  onTestFinished(() => void other.kill());
  const record = { pid: other.pid, identity: "an earlier process" };
  writeFileSync(join(folder, "stale.process"), JSON.stringify(record));

  const stale = new Daemon(folder, "stale");
  expect(stale.running).toBe(false);
  await stale.stop("SIGKILL");
  expect(identify(other.pid!)).toBeDefined();
});

test("a wait ends with the last line of the log when the process exits", async () => {
  const daemon = new Daemon(scratch(), "quitter");
  await daemon.start("sh", ["-c", "echo starting; echo port is taken >&2"]);
  await expect(daemon.waitFor("serve", async () => false)).rejects.toThrow(
    "quitter exited before it could serve; its log ends: port is taken",
  );
});
