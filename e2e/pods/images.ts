import { cpSync, globSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { run } from "@fleetward/sandbox/processes/run";
import { VERSION } from "@fleetward/shared/version";

export const BASE_IMAGE = "localhost/node:test";
export const PAUSE_IMAGE = "localhost/pause:test";
/** The charts' default image, as a container runtime spells it out. */
export const AGENT_IMAGE = `docker.io/library/fleetward:${VERSION}`;

/** Copies programs of this machine, and the libraries that they load, to the same paths under `root`. */
async function copyPrograms(root: string, programs: string[]): Promise<void> {
  for (const program of programs) {
    const libraries = (await run("ldd", [program])).match(/\/\S+(?= \(0x)/g) ?? [];
    for (const file of [program, ...libraries]) {
      const isSystem = /^\/(usr\/)?(lib|bin)/.test(file) && file !== realpathSync(process.execPath);
      // Node may be in a home folder, which the image's user could not enter. It finds ../lib from anywhere.
      const moved = join("/usr/local", file === program ? "bin" : "lib", basename(file));
      cpSync(realpathSync(file), join(root, isSystem ? file : moved));
    }
  }
}

/** No registry is in reach, so the base is this machine's Node and shell. */
async function buildBase(root: string): Promise<void> {
  await copyPrograms(root, [realpathSync(process.execPath), "/bin/sh", "/bin/chmod", "/bin/sleep"]);
  await run("chmod", ["-R", "a+rX", root]);
  const container = (await run("buildah", ["from", "scratch"])).trim();
  await run("buildah", ["copy", container, root, "/"]);
  await run("buildah", ["config", "--env=PATH=/usr/local/bin:/usr/bin:/bin", container]);
  await run("buildah", ["commit", container, BASE_IMAGE]);
}

async function buildPause(): Promise<void> {
  const container = (await run("buildah", ["from", "--pull-never", BASE_IMAGE])).trim();
  await run("buildah", ["config", '--entrypoint=["sleep","infinity"]', "--user=65535", container]);
  await run("buildah", ["commit", container, PAUSE_IMAGE]);
}

/** The checkout's installed packages and its Helm stand in for the stages that would download them. */
async function buildAgent(folder: string): Promise<void> {
  const [dependencies, helm] = [join(folder, "dependencies"), join(folder, "helm")];
  cpSync(realpathSync(".tools/helm"), join(helm, "helm"));
  // The tool cache keeps only the program. Helm's licence is Apache-2.0 too.
  cpSync("LICENSE", join(helm, "LICENSE"));
  mkdirSync(dependencies);
  const installed = globSync(["node_modules", "packages/*/node_modules"]);
  await run("cp", ["--archive", "--parents", ...installed, dependencies]);
  await run(
    "scripts/image.sh",
    [
      "--pull-never",
      "--isolation=chroot",
      `--build-context=dependencies=${dependencies}`,
      `--build-context=helm=${helm}`,
    ],
    { env: { BUILDER: "buildah", BASE: BASE_IMAGE, IMAGE: AGENT_IMAGE } },
  );
}

/** Builds the three images, and returns archives for a container runtime to import. */
export async function buildImages(folder: string): Promise<string[]> {
  // Buildah's storage is under the private /var/lib, but it would leave a lock in /etc/cni.
  process.env.CONTAINERS_CONF = join(folder, "containers.conf");
  writeFileSync(process.env.CONTAINERS_CONF, `[network]\nnetwork_config_dir = "${folder}/networks"\n`);
  await buildBase(join(folder, "base"));
  await buildPause();
  await buildAgent(folder);
  return Promise.all(
    [BASE_IMAGE, PAUSE_IMAGE, AGENT_IMAGE].map(async (image, index) => {
      const archive = join(folder, `image-${index}.tar`);
      await run("buildah", ["push", image, `docker-archive:${archive}:${image}`]);
      return archive;
    }),
  );
}
