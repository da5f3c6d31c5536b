import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { randomUUID } from "node:crypto";
import { delimiter, join } from "node:path";
import { UserError } from "@fleetward/shared/errors";
import { attempt, run } from "../processes/run.ts";
import { cacheFolder } from "./locations.ts";
import { KUBERNETES_VERSION, type Pin, pins, reportsVersion, type ToolName } from "./pins.ts";

export type Tools = Record<ToolName, string>;

export interface ToolOptions {
  kubernetesVersion?: string;
  progress?: (message: string) => void;
  signal?: AbortSignal;
}

/** Finds each pinned program in the cache or on PATH, and fetches the rest from conda-forge. */
export async function ensureTools(options: ToolOptions = {}): Promise<Tools> {
  const wanted = pins(options.kubernetesVersion ?? KUBERNETES_VERSION);
  // One at a time, since package managers lock their download cache.
  const ensure = (name: ToolName): Promise<string> => ensureTool(name, wanted[name], options);
  return {
    etcd: await ensure("etcd"),
    "kube-apiserver": await ensure("kube-apiserver"),
    "kube-controller-manager": await ensure("kube-controller-manager"),
    kubectl: await ensure("kubectl"),
    helm: await ensure("helm"),
  };
}

async function ensureTool(name: string, pin: Pin, options: ToolOptions): Promise<string> {
  const home = join(cacheFolder(), `${pin.package}-${pin.version}`);
  const cached = join(home, "bin", name);
  if (existsSync(cached)) return cached;
  for (const candidate of onPath(name)) {
    const outcome = await attempt(candidate, pin.versionArgs).catch(() => undefined);
    if (outcome?.status === 0 && reportsVersion(outcome.stdout, pin.version)) return candidate;
  }
  await fetchPackage(pin, home, options);
  return cached;
}

async function fetchPackage(pin: Pin, home: string, { progress, signal }: ToolOptions): Promise<void> {
  const [manager] = ["micromamba", "mamba", "conda"].flatMap(onPath);
  if (manager === undefined) {
    throw new UserError(
      `${pin.package} ${pin.version} is missing; put it on PATH, or install micromamba, mamba or conda to have it fetched`,
    );
  }
  progress?.(`Fetching ${pin.package} ${pin.version} from conda-forge`);
  // A conda environment cannot be moved. So each fetch has a folder of its own, and a link publishes it
  // when it is whole: an interrupted or concurrent fetch never shows half a tool.
  const environment = `${home}.${randomUUID().slice(0, 8)}`;
  mkdirSync(cacheFolder(), { recursive: true });
  try {
    const source = ["--override-channels", "--channel", "conda-forge", `${pin.package}==${pin.version}`];
    await run(manager, ["create", "--yes", "--quiet", "--prefix", environment, ...source], { signal });
  } catch (error) {
    rmSync(environment, { recursive: true, force: true });
    throw error;
  }
  replaceLink(environment, home);
}

/** Makes `folder` fit for PATH, with a link to each program. */
export function linkPrograms(programs: Record<string, string>, folder: string): void {
  mkdirSync(folder, { recursive: true });
  for (const [name, program] of Object.entries(programs)) {
    const link = join(folder, name);
    if (program !== link) replaceLink(program, link);
  }
}

function replaceLink(target: string, link: string): void {
  const draft = `${link}.${randomUUID()}`;
  symlinkSync(target, draft);
  renameSync(draft, link);
}

function onPath(name: string): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => folder !== "");
  return folders.flatMap((folder) => {
    try {
      accessSync(join(folder, name), constants.X_OK);
      return [resolveLink(join(folder, name), name)];
    } catch {
      return [];
    }
  });
}

// A link may belong to another sandbox and vanish with it. But a version manager's shim is also a link, and
// works only under its own name.
function resolveLink(path: string, name: string): string {
  const target = realpathSync(path);
  return target.endsWith(`/${name}`) ? target : path;
}
