// The Helm that goes into the image: a folder with the program and its licence.
import { mkdirSync, mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "@fleetward/shared/errors";
import { run } from "../processes/run.ts";
import type { FetchOptions } from "./download.ts";
import { saveVerified } from "./fetch.ts";
import { KUBERNETES_VERSION, pins } from "./pins.ts";
import { hasVersion } from "./programs.ts";
import { releaseFiles } from "./releases.ts";

const PIN = pins(KUBERNETES_VERSION).helm;

/** Unpacks the pinned version's official release for this machine into `folder`. */
export async function downloadHelm(folder: string, options: FetchOptions = {}): Promise<void> {
  using scratch = mkdtempDisposableSync(join(tmpdir(), "fleetward-helm-release-"));
  const archive = join(scratch.path, "helm.tar.gz");
  for (const file of releaseFiles(PIN)) {
    await saveVerified(file, PIN.version, archive, options);
    mkdirSync(folder, { recursive: true });
    await run("tar", ["-xzf", archive, "-C", folder, "--no-same-owner", "--strip-components=1"]);
  }
}

export async function checkHelm(folder: string): Promise<void> {
  if (await hasVersion(join(folder, "helm"), PIN)) return;
  throw new UserError(
    `the given helm does not run here as version ${PIN.version}; supply that release, for the image's platform`,
  );
}
