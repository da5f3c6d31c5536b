// Runs `helm template` in a child process, within limits.
import { execFile, type ExecFileException } from "node:child_process";
import { mkdtempDisposable, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { toApplyBody } from "../data/json.ts";
import { UserError } from "../errors.ts";
import { MIB } from "../manifests/limits.ts";
import { startRelay } from "./relay.ts";
import { CHART_LIMITS, ChartError, type HelmRun } from "./tools.ts";

const { cpuSeconds, runMs, memoryBytes, outputBytes } = CHART_LIMITS;
/** One huge allocation gets past the limit on data, though not past this. Go reserves about 1.25 GiB of it unused. */
const ADDRESS_BYTES = 1536 * MIB + memoryBytes;
/** The kernel enforces these, so they hold even if the agent dies. */
const ULIMITS = ["-c 0", `-t ${cpuSeconds}`, `-d ${memoryBytes / 1024}`, `-v ${ADDRESS_BYTES / 1024}`];
const LIMITED = `${ULIMITS.map((limit) => `ulimit ${limit}; `).join("")}exec helm "$@"`;
const NOT_FOUND = 127;
const VERSIONS_PER_FLAG = 200;

function argumentsOf({ release, namespace, kubeVersion, apiVersions = [] }: HelmRun): string[] {
  const versions = [...apiVersions, String(apiVersions.length)];
  const flags = [`--namespace=${namespace}`, ...(kubeVersion ? [`--kube-version=${kubeVersion}`] : [])];
  while (versions.length > 0) flags.push(`--api-versions=${versions.splice(0, VERSIONS_PER_FLAG).join()}`);
  // With a dry run of `server`, `lookup` asks the relay.
  const fixed = ["--dry-run=server", "--include-crds", "--skip-tests", "--values=-"];
  return ["template", ...fixed, ...flags, "--", release, "./chart.tgz"];
}

function failureOf({ code, signal, killed }: ExecFileException, stderr: string): Error {
  if (code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER")
    return new ChartError(`Helm printed more than the limit of ${outputBytes / MIB} MiB`);
  if (code === NOT_FOUND) return new UserError("helm is not on the PATH; install it");
  if (/^(fatal error|runtime): .*(out of memory|cannot allocate memory)/m.test(stderr))
    return new ChartError(`Helm needed more than the limit of ${memoryBytes / MIB} MiB of memory`);
  if (signal || killed)
    return new UserError(
      `Helm was stopped; its limits are ${cpuSeconds} s of CPU and ${runMs / 1000} s in all`,
    );
  const message = /^Error: ([^]*?)(\s*Use --debug flag[^]*)?$(?![^])/m.exec(stderr)?.[1];
  return message ? new ChartError(`Helm: ${message}`) : new UserError(`Helm ended with ${code}`);
}

/** `archive` comes from `prepareArchive`. */
export async function runHelm(archive: Buffer, run: HelmRun, signal: AbortSignal): Promise<Buffer> {
  await using folder = await mkdtempDisposable(join(tmpdir(), "fleetward-helm-"));
  using relay = await startRelay(run);
  await writeFile(join(folder.path, "chart.tgz"), archive);
  const env = {
    PATH: process.env.PATH,
    HOME: folder.path,
    TZ: "UTC",
    HELM_KUBEAPISERVER: relay.address,
    HELM_NO_PLUGINS: "1",
    GOMEMLIMIT: `${memoryBytes / MIB / 2}MiB`,
    // Each thread's stack counts towards the limit on memory.
    GOMAXPROCS: "2",
    MALLOC_ARENA_MAX: "1",
  };
  const limits = { timeout: runMs, maxBuffer: outputBytes, killSignal: "SIGKILL" } as const;
  const options = { ...limits, cwd: folder.path, env, signal, encoding: "buffer" } as const;
  return await new Promise((resolve, reject) => {
    const { stdin } = execFile(
      "/bin/sh",
      ["-c", LIMITED, "sh", ...argumentsOf(run)],
      options,
      (error, out, err) => (error ? reject(failureOf(error, String(err))) : resolve(out)),
    );
    // Helm may fail before it has read the values.
    stdin?.on("error", () => undefined).end(toApplyBody(run.values));
  });
}
