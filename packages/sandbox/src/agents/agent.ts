import { writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import {
  CONFIG_MAPS,
  type DataObject,
  type Resource,
  SECRETS,
  secretValue,
} from "@fleetward/shared/kube/resource";
import type { Cluster } from "../control-plane/cluster.ts";
import type { Layout } from "../layout/layout.ts";
import { HUB, RELEASES } from "../layout/names.ts";
import type { Daemon, StopSignal } from "../processes/daemon.ts";
import { answers } from "../processes/wait.ts";
import { chartFolder, fleetwardProgram } from "../tools/locations.ts";
import { type Deployment, deploymentSchema, type Invocation, invocationOf } from "./container.ts";

/** The member chart's only volume. A local process gets it as a file. */
const EXTRA_CAS = { name: "fleetward-member-extra-cas", path: "/etc/fleetward/extra-cas/ca.crt" };

/** The hub chart's only volume, an emptyDir. A local process gets a folder, which outlasts it as one would. */
const INVENTORY_DIR = "--inventory-dir=/var/cache/fleetward";

export interface StartOptions {
  /** Come last, so they outrank the chart's flags and the sandbox's. */
  args?: string[];
  env?: NodeJS.ProcessEnv;
  /** A TCP proxy to reach the API server through, as https://127.0.0.1:PORT. */
  server?: string;
  /** Replaces the kubeconfig of the chart's service account. */
  kubeconfig?: string;
  /** What to wait for: /readyz (the default), /healthz, or only the start of the process. */
  until?: "ready" | "healthy" | "spawned";
  signal?: AbortSignal;
}

/** A cluster's Helm release, and the local process that stands in for its Deployment's pod. */
export class Agent {
  readonly cluster: Cluster;
  readonly role: "hub" | "member";
  readonly release: string;
  readonly namespace: string;
  /** HOST:PORT of the gateway. Only a hub listens there. */
  readonly address: string;
  readonly healthUrl: string;
  readonly process: Daemon;
  readonly #installation: string | undefined;
  readonly #bin: string;

  /** `installation` is the folder of another Fleetward, whose chart and program to use instead of this one's. */
  constructor(layout: Layout, cluster: Cluster, installation?: string) {
    this.#installation = installation;
    this.#bin = layout.bin;
    this.cluster = cluster;
    this.role = cluster.name === HUB ? "hub" : "member";
    this.release = RELEASES[this.role].name;
    this.namespace = RELEASES[this.role].namespace;
    this.address = `127.0.0.1:${cluster.ports.link}`;
    this.healthUrl = `http://127.0.0.1:${cluster.ports.health}`;
    this.process = layout.daemon(`${cluster.name}.agent`);
  }

  /** Where a hub keeps its inventory. */
  get inventoryDir(): string {
    return join(dirname(this.cluster.mastersKubeconfig), "inventory");
  }

  /** Installs the chart, or upgrades it with `values` laid over the earlier ones. Leaves the process alone. */
  async install(values: Record<string, unknown> = {}, signal?: AbortSignal): Promise<void> {
    // A sandbox's metrics are served on loopback only. Another installation's chart may not know the value.
    const metrics = this.#installation ? undefined : { names: true };
    const defaults =
      this.role === "hub" ? { addresses: [this.address], metrics } : { name: this.cluster.name };
    const target = [
      this.release,
      chartFolder(this.role, this.#installation),
      `--namespace=${this.namespace}`,
    ];
    const installed = await this.cluster.helm(["list", "--short", `--namespace=${this.namespace}`], {
      signal,
    });
    const upgrading = installed.split("\n").includes(this.release);
    // The values go through stdin, since a token in the arguments would show in the process list.
    await this.cluster.helm(
      [
        ...(upgrading ? ["upgrade", "--reuse-values"] : ["install", "--create-namespace"]),
        ...target,
        "--values=-",
      ],
      { input: JSON.stringify(upgrading ? values : { ...defaults, ...values }), signal },
    );
  }

  /** Stops the process, as deleting the Deployment would, and uninstalls the chart. The simulator runs its hook. */
  async uninstall(): Promise<void> {
    await this.stop();
    await this.cluster.helm(["uninstall", this.release, `--namespace=${this.namespace}`]);
  }

  /** Starts the agent as its Deployment now describes it. */
  async start({ until = "ready", signal, ...options }: StartOptions = {}): Promise<void> {
    const launch = await this.launcher(options);
    await launch();
    if (until === "spawned") return;
    const probe = `${this.healthUrl}/${until === "ready" ? "readyz" : "healthz"}`;
    await this.process.waitFor(`become ${until}`, () => answers(probe), signal);
  }

  /** Reads the Deployment once, and gives a function that starts the process without asking the API server. */
  async launcher(
    options: Omit<StartOptions, "until" | "signal">,
  ): Promise<(args?: string[]) => Promise<void>> {
    const deployment = await this.#deployment();
    const { args, env } = await this.invocation(deployment);
    const account = deployment.spec.template.spec.serviceAccountName;
    const kubeconfig =
      options.kubeconfig ??
      (await this.cluster.serviceAccountKubeconfig(this.namespace, account, options.server));
    const local = [`--kubeconfig=${kubeconfig}`, `--health-listen=127.0.0.1:${this.cluster.ports.health}`];
    if (this.role === "hub") local.push(`--listen=${this.address}`);
    const program = fleetwardProgram(this.#installation);
    return (more = []) =>
      this.process.start(program, [...args, ...local, ...(options.args ?? []), ...more], {
        ...env,
        ...options.env,
      });
  }

  /** The arguments and environment of the local process that stands in for a pod. */
  async invocation(workload: Deployment): Promise<Invocation> {
    const { namespace } = workload.metadata;
    const read = (resource: Resource<DataObject>, name: string): Promise<DataObject | undefined> =>
      this.cluster.withClient((client) => client.get(resource, { name, namespace }));
    const { args, env } = await invocationOf(workload, async (name, key) =>
      secretValue(await read(SECRETS, name), key),
    );
    if (env.NODE_EXTRA_CA_CERTS === EXTRA_CAS.path) {
      env.NODE_EXTRA_CA_CERTS = join(dirname(this.cluster.mastersKubeconfig), "extra-cas.crt");
      writeFileSync(
        env.NODE_EXTRA_CA_CERTS,
        (await read(CONFIG_MAPS, EXTRA_CAS.name))?.data?.["ca.crt"] ?? "",
      );
    }
    if (args.includes(INVENTORY_DIR))
      args[args.indexOf(INVENTORY_DIR)] = `--inventory-dir=${this.inventoryDir}`;
    // The image has the pinned helm on its PATH, and the user may have another or none.
    const PATH = [this.#bin, process.env.PATH].filter(Boolean).join(delimiter);
    // A proxy from the user's shell could not reach the sandbox's loopback ports.
    return { args, env: { PATH, no_proxy: "127.0.0.1", NO_PROXY: "127.0.0.1", ...env } };
  }

  stop(signal: StopSignal = "SIGTERM"): Promise<void> {
    return this.process.stop(signal);
  }

  async #deployment(): Promise<Deployment> {
    const path = `/apis/apps/v1/namespaces/${this.namespace}/deployments/${this.release}`;
    return deploymentSchema.parse(
      await this.cluster.withClient((client) => client.request({ method: "GET", path })),
    );
  }
}
