import { existsSync, mkdirSync, readFileSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { DNS_LABEL } from "@fleetward/shared/api/schema";
import { messageOf, UserError } from "@fleetward/shared/errors";
import * as z from "zod";
import { Daemon } from "../processes/daemon.ts";
import { TOOL_NAMES } from "../tools/pins.ts";
import { checkClusterNames } from "./names.ts";

const clusterSchema = z.object({
  name: z.string().regex(DNS_LABEL),
  serviceRange: z.string(),
  hasNodes: z.boolean().optional(),
  ports: z.object({ api: z.int(), link: z.int(), health: z.int() }),
});

const recordSchema = z.object({
  kind: z.literal("fleetward-sandbox"),
  madeFolder: z.boolean(),
  tools: z.record(z.enum(TOOL_NAMES), z.string()),
  etcdPorts: z.object({ client: z.int(), peer: z.int() }).optional(),
  chartsPort: z.int().optional(),
  clusters: z.array(clusterSchema),
});

export type ClusterRecord = z.infer<typeof clusterSchema>;
export type SandboxRecord = z.infer<typeof recordSchema>;

/** A sandbox's files. Its folder may hold a user's own files too, and those are never written or removed. */
export class Layout {
  readonly dir: string;
  readonly envFile: string;
  /** Holds everything but the env file and the admins' kubeconfigs. */
  readonly state: string;
  /** Holds links to kubectl and helm. */
  readonly bin: string;

  constructor(dir: string) {
    this.dir = resolve(dir);
    this.envFile = join(this.dir, "env");
    this.state = join(this.dir, "state");
    this.bin = join(this.state, "bin");
  }

  get exists(): boolean {
    return existsSync(this.#recordFile);
  }

  get #recordFile(): string {
    return join(this.state, "sandbox.json");
  }

  kubeconfig(cluster: string): string {
    return join(this.dir, `${cluster}.kubeconfig`);
  }

  daemon(name: string): Daemon {
    return new Daemon(join(this.state, "processes"), name);
  }

  daemons(): Daemon[] {
    return Daemon.allIn(join(this.state, "processes"));
  }

  create(tools: SandboxRecord["tools"]): void {
    if (this.exists) {
      throw new UserError(
        `${this.dir} already holds a sandbox; end it with \`fleetward sandbox down\`, or give another --dir`,
      );
    }
    refuseExisting([this.state, this.envFile]);
    let madeFolder;
    try {
      madeFolder = makeFolder(this.dir);
      // Not recursive, so that only one of two racing commands gets the folder.
      mkdirSync(this.state, { mode: 0o700 });
    } catch (error) {
      throw new UserError(`cannot make a sandbox in ${this.dir} (${messageOf(error)}); give another --dir`);
    }
    this.#write({ kind: "fleetward-sandbox", madeFolder, tools, clusters: [] });
    mkdirSync(join(this.state, "processes"));
  }

  /** Refuses names that are invalid or taken, or whose kubeconfig would replace a file. */
  checkRoomFor(names: string[]): void {
    checkClusterNames([...this.read().clusters.map((cluster) => cluster.name), ...names]);
    refuseExisting(names.map((name) => this.kubeconfig(name)));
  }

  read(): SandboxRecord {
    if (!this.exists) {
      throw new UserError(
        `${this.dir} holds no sandbox; start one with \`fleetward sandbox up\`, or give its --dir`,
      );
    }
    try {
      return recordSchema.parse(JSON.parse(readFileSync(this.#recordFile, "utf8")));
    } catch {
      throw new UserError(
        `${this.#recordFile} is not a sandbox's record, so nothing was touched; check --dir`,
      );
    }
  }

  update(change: (record: SandboxRecord) => Partial<SandboxRecord>): void {
    const record = this.read();
    this.#write({ ...record, ...change(record) });
  }

  remove(): void {
    const { clusters, madeFolder } = this.read();
    for (const { name } of clusters) rmSync(this.kubeconfig(name), { force: true });
    rmSync(this.envFile, { force: true });
    rmSync(this.state, { recursive: true, force: true });
    try {
      if (madeFolder) rmdirSync(this.dir);
    } catch {
      // The user has put files of their own there.
    }
  }

  #write(record: SandboxRecord): void {
    writeFileSync(`${this.#recordFile}.new`, JSON.stringify(record, undefined, 2));
    renameSync(`${this.#recordFile}.new`, this.#recordFile);
  }
}

// Node's recursive mkdir loops for ever where a folder exists but says that new children do not, as /proc does.
function makeFolder(folder: string): boolean {
  if (existsSync(folder)) return false;
  makeFolder(dirname(folder));
  mkdirSync(folder);
  return true;
}

function refuseExisting(paths: string[]): void {
  const taken = paths.find((path) => existsSync(path));
  if (taken !== undefined) throw new UserError(`${taken} already exists; move it, or give another --dir`);
}
