import { Generated } from "@fleetward/engine/charts/generated";
import type { Questions } from "@fleetward/engine/charts/questions";
import { renderChart, type Workshop } from "@fleetward/engine/charts/render";
import { ChartService } from "@fleetward/engine/charts/service";
import { describeSource, type Chart } from "@fleetward/shared/api/chart";
import { demandSourceListed, fetchChart } from "@fleetward/shared/charts/fetch";
import { RealChartTools } from "@fleetward/shared/charts/real-tools";
import { archiveName } from "@fleetward/shared/charts/stored";
import { messageOf } from "@fleetward/shared/errors";
import { unless } from "@fleetward/shared/kube/api-error";
import { readParts } from "@fleetward/shared/api/parted-secrets";
import { nameKey } from "@fleetward/shared/kube/resource";
import { systemClock } from "@fleetward/shared/runtime/clock";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import type { Kube } from "@fleetward/shared/runtime/ports";

const AT_ONCE = 4;

/** Gives whether there was anything to answer. */
async function answerAll<Question, T>(
  questions: Questions<Question, T>,
  work: (question: Question) => Promise<T>,
): Promise<boolean> {
  const open = [...questions.entries()].filter(([, { answer }]) => !answer);
  await inParallel(open, AT_ONCE, async ([id, { question }]) => {
    const answer = await work(question).then(
      (value) => ({ value }),
      (error: unknown) => ({ failure: messageOf(error) }),
    );
    questions.answer(id, answer);
  });
  return open.length > 0;
}

/**
 * Renders charts on this machine, as the hub would. An archive comes from the hub if the caller may read it there, and
 * else from its source. Generated values are stand-ins, which stay the same while the command runs.
 */
export class LocalCharts extends ChartService {
  readonly #kube: Kube;
  readonly #rules: Workshop["rules"];
  readonly #repositories: readonly string[];
  readonly #tools = new RealChartTools();
  readonly #archives = new Map<string, Buffer>();
  readonly #generated = new Map<string, Generated>();
  readonly #signal = new AbortController().signal;

  constructor(kube: Kube, rules: Workshop["rules"], repositories: readonly string[]) {
    super();
    this.#kube = kube;
    this.#rules = rules;
    this.#repositories = repositories;
  }

  /** Whether what was rendered has values that the hub's rendering does not. */
  get hasStandIns(): boolean {
    return this.#generated.values().some(({ values }) => values.length > 0);
  }

  async answer(): Promise<void> {
    for (let more = true; more;) {
      more = await answerAll(this.pins, (chart) => this.#pin(chart));
      const rendered = await answerAll(this.renderings, (request) => {
        const generated = this.#generated.get(request.manifest.key) ?? new Generated();
        this.#generated.set(request.manifest.key, generated);
        return renderChart(request, {
          tools: this.#tools,
          archive: ({ source }) => Promise.resolve(this.#archives.get(source.digest) ?? Buffer.alloc(0)),
          generated,
          save: () => Promise.resolve(),
          rules: this.#rules,
          clock: systemClock,
          signal: this.#signal,
        });
      });
      more ||= rendered;
    }
  }

  async #pin(chart: Chart): Promise<string> {
    const [{ metadata, spec, status }, kube, repositories] = [chart, this.#kube, this.#repositories];
    demandSourceListed(repositories, spec.source);
    const pinned =
      spec.source.digest ?? (status?.source === describeSource(spec.source) ? status.digest : undefined);
    const name = pinned && {
      name: archiveName(nameKey(metadata), pinned),
      namespace: this.#rules.hubNamespace,
    };
    const stored = name && (await unless([403], readParts(kube, name)));
    const { digest, archive } =
      pinned && stored
        ? { digest: pinned, archive: stored }
        : await fetchChart(
            { kube, tools: this.#tools, repositories },
            { ...spec.source, digest: pinned },
            chart,
            this.#signal,
          );
    this.#archives.set(digest, archive);
    return digest;
  }
}
