import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { checkHelm, downloadHelm } from "./helm-release.ts";
import { KUBERNETES_VERSION, pins } from "./pins.ts";
import { releaseFiles } from "./releases.ts";
import { startMirror } from "./test-mirror.ts";

const PIN = pins(KUBERNETES_VERSION).helm;

/** Serves a release whose program reports `version`, and gives a folder to download it to. */
async function release(version: string, checksum?: string): Promise<string> {
  const [mirror, scratch] = [await startMirror(), mkdtempSync(join(tmpdir(), "fleetward-test-"))];
  vi.stubEnv("FLEETWARD_MIRROR", mirror.url);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    mirror.close();
    rmSync(scratch, { recursive: true });
  });
  mkdirSync(join(scratch, "platform"));
  writeFileSync(join(scratch, "platform/helm"), `#!/bin/sh\necho v${version}\n`, { mode: 0o755 });
  writeFileSync(join(scratch, "platform/LICENSE"), "Helm's licence");
  const archive = execFileSync("tar", ["-czf", "-", "-C", scratch, "platform"]);
  const { url, checksums } = releaseFiles(PIN)[0]!;
  mirror.files.set(url, archive).set(checksums, checksum ?? hash("sha256", archive));
  return join(scratch, "helm");
}

test("the image's Helm comes with its licence", async () => {
  const folder = await release(PIN.version);
  await downloadHelm(folder);
  await checkHelm(folder);
  expect(readFileSync(join(folder, "LICENSE"), "utf8")).toBe("Helm's licence");
});

test("a release with a wrong checksum is not unpacked", async () => {
  const folder = await release(PIN.version, "0".repeat(64));
  await expect(downloadHelm(folder)).rejects.toThrow("does not match its published checksum");
  expect(existsSync(folder)).toBe(false);
});

test("another version of Helm is refused", async () => {
  const folder = await release("3.1.0");
  await downloadHelm(folder);
  await expect(checkHelm(folder)).rejects.toThrow(`does not run here as version ${PIN.version}`);
});
