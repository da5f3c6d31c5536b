import {
  existsSync,
  mkdirSync,
  mkdtempDisposableSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { basename, join, resolve } from "node:path";
import { UserError } from "@fleetward/shared/errors";
import { createAuthority, issueCertificate } from "@fleetward/shared/pki/certificates";
import type { Layout } from "../layout/layout.ts";
import { claimPort } from "../layout/ports.ts";
import { run } from "../processes/run.ts";
import { fleetwardProgram } from "../tools/locations.ts";
import { serveCharts } from "./server.ts";

const HOST = "127.0.0.1";
const YEAR_MS = 365 * 24 * 3_600_000;
const LISTENING = "serving charts";

/** A sandbox's HTTPS chart repository. It has no port, certificate or process until it is first started. */
export class ChartRepository {
  readonly caFile: string;
  readonly #layout: Layout;
  readonly #folder: string;
  readonly #archives: string;

  constructor(layout: Layout) {
    this.#layout = layout;
    this.#folder = join(layout.state, "charts");
    this.#archives = join(this.#folder, "archives");
    this.caFile = join(this.#folder, "ca.crt");
  }

  /** Packages the chart in `folder`, under `version` if given, and gives the archive's path. */
  async add(folder: string, version?: string): Promise<string> {
    if (!existsSync(join(folder, "Chart.yaml")))
      throw new UserError(`${folder} has no Chart.yaml; name the folder of a Helm chart`);
    const { helm } = this.#layout.read().tools;
    mkdirSync(this.#archives, { recursive: true });
    using draft = mkdtempDisposableSync(join(this.#folder, "draft-"));
    const flags = version === undefined ? [] : [`--version=${version}`];
    await run(helm, ["package", resolve(folder), `--destination=${draft.path}`, ...flags]);
    const [name = ""] = readdirSync(draft.path);
    const archive = join(this.#archives, name);
    if (existsSync(archive)) {
      throw new UserError(
        `${basename(name, ".tgz")} is already published, and the hub keeps a version as it first fetched it; give a new version`,
      );
    }
    renameSync(join(draft.path, name), archive);
    await run(helm, ["repo", "index", this.#archives]);
    return archive;
  }

  /** Starts the server's process unless it is running, and gives the repository's URL. */
  async start(): Promise<string> {
    const port = this.#layout.read().chartsPort ?? (await this.#create());
    const server = this.#layout.daemon("charts");
    if (!server.running) {
      const earlier = server.log().length;
      await server.start(fleetwardProgram(), ["sandbox", "serve-charts", `--dir=${this.#layout.dir}`]);
      await server.waitFor("listen", () => Promise.resolve(server.log().includes(LISTENING, earlier)));
    }
    return `https://${HOST}:${port}`;
  }

  /** What the server's process runs. */
  async serve(): Promise<void> {
    const port = this.#layout.read().chartsPort;
    if (port === undefined) throw new UserError("nothing is published; run `fleetward sandbox publish`");
    const read = (name: string): string => readFileSync(join(this.#folder, name), "utf8");
    await serveCharts(this.#archives, { cert: read("tls.crt"), key: read("tls.key") }, { host: HOST, port });
    console.log(LISTENING);
  }

  async #create(): Promise<number> {
    const ca = await createAuthority("sandbox-charts-ca", YEAR_MS, Date.now());
    const request = { commonName: "sandbox-charts", hosts: [HOST], lifetimeMs: YEAR_MS };
    const { cert, key } = await issueCertificate(ca, request, Date.now());
    mkdirSync(this.#folder, { recursive: true });
    writeFileSync(this.caFile, ca.cert);
    writeFileSync(join(this.#folder, "tls.crt"), cert);
    writeFileSync(join(this.#folder, "tls.key"), key, { mode: 0o600 });
    const chartsPort = await claimPort(this.#layout.state);
    this.#layout.update(() => ({ chartsPort }));
    return chartsPort;
  }
}
