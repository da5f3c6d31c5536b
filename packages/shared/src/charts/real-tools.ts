import { describeSource } from "../api/chart.ts";
import { UserError } from "../errors.ts";
import { prepareArchive } from "./archive.ts";
import { runHelm } from "./helm.ts";
import { pull } from "./registry.ts";
import { downloadChart } from "./repository.ts";
import { CHART_LIMITS, type ChartTools, type Download, type Fetched, type HelmRun } from "./tools.ts";

const ARCHIVES_HELD = 8;

/** Real registries, and the `helm` on the PATH. */
export class RealChartTools implements ChartTools {
  /** By digest, the last used last. */
  readonly #prepared = new Map<string, Promise<Buffer>>();

  async fetch(download: Download, signal: AbortSignal): Promise<Fetched> {
    const { source } = download;
    const until = AbortSignal.any([signal, AbortSignal.timeout(CHART_LIMITS.fetchMs)]);
    const fetched = await (source.oci ? pull(source.oci, download, until) : downloadChart(download, until));
    if (source.digest && source.digest !== fetched.digest)
      throw new UserError(
        `${describeSource(source)} now has the digest ${fetched.digest}, and not ${source.digest}`,
      );
    // What is not a chart, such as an error page, must not be pinned.
    await this.#prepare(fetched.digest, () => Promise.resolve(fetched.archive));
    return fetched;
  }

  async render(run: HelmRun, signal: AbortSignal): Promise<Buffer> {
    return runHelm(await this.#prepare(run.digest, run.archive), run, signal);
  }

  #prepare(digest: string, archive: () => Promise<Buffer>): Promise<Buffer> {
    const prepared = this.#prepared.get(digest) ?? archive().then(prepareArchive);
    prepared.catch(() => this.#prepared.delete(digest));
    this.#prepared.delete(digest);
    this.#prepared.set(digest, prepared);
    for (const old of [...this.#prepared.keys()].slice(0, -ARCHIVES_HELD)) this.#prepared.delete(old);
    return prepared;
  }
}
