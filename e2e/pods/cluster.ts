import { spawn } from "node:child_process";
import { globSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "@fleetward/sandbox/processes/run";
import { Api } from "../harness/api.ts";
import { object } from "../harness/objects.ts";
import { Running } from "../harness/running.ts";
import { eventually } from "../harness/waiting.ts";
import { type NodePlan, writeNodeFiles } from "./node-files.ts";

const BOOT_MS = 180_000;
/** The test's own address on the bridge that joins the nodes. Nothing is routed beyond it. */
export const GATEWAY = "10.99.0.1";

async function ip(...commands: string[]): Promise<void> {
  for (const command of commands) await run("ip", command.split(" "));
}

export function createNetwork(): Promise<void> {
  return ip("link add nodes type bridge", `address add ${GATEWAY}/24 dev nodes`, "link set nodes up");
}

/** A one-node cluster with a kubelet and containerd, in namespaces of its own. It ends when run.sh does. */
export class PodCluster {
  readonly address: string;
  readonly #plan: NodePlan;
  #api?: Api;

  constructor(scratch: string, name: string, index: number) {
    this.address = `10.99.0.${10 + index}`;
    this.#plan = {
      name,
      folder: join(scratch, name),
      address: this.address,
      podRange: `10.100.${index}.0/24`,
      serviceRange: `10.101.${index}.0/24`,
    };
  }

  /** Acts as a cluster-admin whom the guards do not exempt, as do the commands below. */
  get api(): Api {
    return (this.#api ??= new Api(this.#plan.name, this.#kubeconfig("admin")));
  }

  async start(): Promise<void> {
    await writeNodeFiles(this.#plan);
    await this.#plugIn();
    this.#boot();
    const system = `--kubeconfig=${this.#kubeconfig("system")}`;
    const grant = ["create", "clusterrolebinding", "admin", "--clusterrole=cluster-admin", "--user=admin"];
    await eventually(() => this.kubectl(system, ...grant), BOOT_MS);
    const node = object("v1", "Node", this.#plan.name);
    await eventually(() => this.api.seesCondition(node, "Ready"), BOOT_MS);
  }

  kubectl(...args: string[]): Promise<string> {
    return this.#run("kubectl", args);
  }

  helm(...args: string[]): Promise<string> {
    return this.#run("helm", args);
  }

  fleetward(...args: string[]): Promise<string> {
    return this.#run(process.execPath, ["dist/fleetward.mjs", ...args]);
  }

  /** Starts a program that does not end by itself. */
  begin(program: string, ...args: string[]): Running {
    return new Running(program, args, this.#environment());
  }

  ctr(...args: string[]): Promise<string> {
    return run("ctr", [`--address=${this.#plan.folder}/containerd.sock`, "--namespace=k8s.io", ...args]);
  }

  /** What to read after a failure, since the cluster will be gone by then. */
  async report(): Promise<string> {
    const { name, folder } = this.#plan;
    const listings = await Promise.all(
      ["pods", "events"].map((kind) => this.kubectl("get", kind, "-A", "--request-timeout=5s").catch(String)),
    );
    const logs = globSync(["*.log", "var/log/pods/*/*/*.log"], { cwd: folder }).map((file) => {
      const lines = readFileSync(join(folder, file), "utf8").split("\n");
      return [`--- ${file}`, ...lines.slice(file.startsWith("var/") ? -25 : -6)].join("\n");
    });
    return [`=== ${name}`, ...listings, ...logs].join("\n");
  }

  #plugIn(): Promise<void> {
    const { name, address } = this.#plan;
    return ip(
      `netns add ${name}`,
      `link add ${name} type veth peer name eth0 netns ${name}`,
      `link set ${name} master nodes up`,
      `-n ${name} address add ${address}/24 dev eth0`,
      `-n ${name} link set eth0 up`,
      `-n ${name} route add default via ${GATEWAY}`,
    );
  }

  #boot(): void {
    const { name, folder, address, serviceRange } = this.#plan;
    const cgroups = globSync("/sys/fs/cgroup/*").map((hierarchy) => join(hierarchy, name));
    for (const cgroup of cgroups) mkdirSync(cgroup);
    const log = openSync(join(folder, "node.log"), "a");
    const namespaces = ["--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc"];
    const node = ["e2e/pods/node.sh", name, address, serviceRange];
    spawn(
      "nsenter",
      [
        `--net=/run/netns/${name}`,
        "unshare",
        ...namespaces,
        "e2e/pods/isolate.sh",
        ...cgroups,
        "--",
        ...node,
      ],
      {
        env: { PATH: process.env.PATH, HOME: folder, FLEETWARD_PODS_DIR: folder },
        stdio: ["ignore", log, log],
      },
    ).unref();
  }

  #kubeconfig(user: "admin" | "system"): string {
    return join(this.#plan.folder, `${user}.kubeconfig`);
  }

  /** A bare one, so that the user's Helm, proxy and cache settings play no part. */
  #environment(): NodeJS.ProcessEnv {
    return { PATH: process.env.PATH, HOME: this.#plan.folder, KUBECONFIG: this.#kubeconfig("admin") };
  }

  #run(program: string, args: string[]): Promise<string> {
    const unset = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
    return run(program, args, { env: { ...unset, ...this.#environment() } });
  }
}
