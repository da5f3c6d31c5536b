import type { Questions } from "@fleetward/engine/charts/questions";
import type { Recipe } from "@fleetward/engine/charts/recipe";
import { renderChart, type Workshop } from "@fleetward/engine/charts/render";
import type { ChartContents, ChartService, RenderRequest } from "@fleetward/engine/charts/service";
import { sharingWith } from "@fleetward/engine/charts/sharing";
import { CHARTS, describeSource, type Chart, type ChartSource } from "@fleetward/shared/api/chart";
import { MANAGER } from "@fleetward/shared/api/names";
import { demandSourceListed, fetchChart } from "@fleetward/shared/charts/fetch";
import { ChartError, type ChartTools, type Fetched } from "@fleetward/shared/charts/tools";
import { sameJson } from "@fleetward/shared/data/json";
import { messageOf } from "@fleetward/shared/errors";
import { parseObjectKey } from "@fleetward/shared/kube/object-key";
import { nameKey, parseNameKey } from "@fleetward/shared/kube/resource";
import { controller } from "@fleetward/shared/runtime/controller";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { WorkQueue, type QueueOptions } from "@fleetward/shared/runtime/work-queue";
import { ChartStore } from "./store.ts";
import { sweep } from "./sweep.ts";

const SWEEP_MS = 3600_000;
/** Namespaces take turns, and none gets all the places, so that slow charts delay only their own namespace's. */
const FETCHES = { concurrency: 4, shared: 8, total: 32, maxBackoffMs: 30_000 };
const RENDERINGS = { concurrency: 2, shared: 2, total: 4, maxBackoffMs: 300_000 };

type ChartSettings = Workshop["rules"] & { tools: ChartTools; repositories: readonly string[]; salt: string };

interface Desk<Question, T> extends Pick<QueueOptions, "name" | "concurrency" | "maxBackoffMs"> {
  shared: number;
  total: number;
  /** The `namespace/name` of the Chart that a question is about. */
  chartOf: (question: Question) => string;
  answer: (question: Question, signal: AbortSignal) => Promise<T>;
}

/** Answers each question as it is asked. A failure is an answer too, and is tried again unless the chart is at fault. */
function serve<Question, T>(ports: Ports, questions: Questions<Question, T>, desk: Desk<Question, T>): void {
  const chartOf = (id: string): string => {
    const asked = questions.get(id);
    return asked ? desk.chartOf(asked.question) : "";
  };
  const queue = new WorkQueue({
    ...ports,
    ...desk,
    lanes: { shared: desk.shared, total: desk.total, of: (id) => parseNameKey(chartOf(id)).namespace ?? "" },
    onError: (id, error) =>
      ports.log.warn({ chart: chartOf(id) }, `cannot prepare the chart: ${messageOf(error)}`),
    async reconcile(id) {
      const asked = questions.get(id);
      if (!asked || asked.isAnswered) return;
      const signal = AbortSignal.any([ports.signal, asked.dropped]);
      const outcome = await desk.answer(asked.question, signal).then(
        (value) => ({ value }),
        (error: unknown) => ({ error }),
      );
      if (signal.aborted) return;
      questions.answer(id, "value" in outcome ? outcome : { failure: messageOf(outcome.error) });
      if ("error" in outcome && !(outcome.error instanceof ChartError)) throw outcome.error;
    },
  });
  questions.onAsked = (id) => queue.add(id);
}

function chartOfRequest({ manifest }: RenderRequest): string {
  return nameKey(parseObjectKey(manifest.key));
}

/** Fetches, pins and renders the charts that selections and renderings ask for. Start it before them. */
export function startCharts(ports: Ports, charts: ChartService, settings: ChartSettings): void {
  const { kube, clock } = ports;
  const { hubNamespace, tools, repositories, salt } = settings;
  const stores = new Map<string, Promise<ChartStore>>();

  async function storeOf(chart: string): Promise<ChartStore> {
    const known = stores.get(chart);
    const store = await known?.catch(() => undefined);
    if (store && !store.isLost) return store;
    if (stores.get(chart) === known)
      stores.set(chart, ChartStore.read({ kube, namespace: hubNamespace, salt }, chart));
    return stores.get(chart) ?? storeOf(chart);
  }

  async function fetch(
    key: string,
    source: ChartSource,
    chart: Chart | undefined,
    signal: AbortSignal,
  ): Promise<Fetched> {
    const fetched = await fetchChart({ kube, tools, repositories }, source, chart, signal);
    const store = await storeOf(key);
    // The record comes first, since the sweep finds archives by it.
    await store.save(true);
    await store.writeArchive(fetched);
    return fetched;
  }

  async function pin(chart: Chart, signal: AbortSignal): Promise<string> {
    const [key, { source }] = [nameKey(chart.metadata), chart.spec];
    demandSourceListed(repositories, source);
    const name = describeSource(source);
    const digest =
      (await storeOf(key)).digestOf(name, source.digest) ?? (await fetch(key, source, chart, signal)).digest;
    await (await storeOf(key)).pin(name, digest);
    const status = { source: name, digest };
    if (!sameJson((await kube.get(CHARTS, chart.metadata))?.status, status))
      await kube.applyStatus(CHARTS, chart.metadata, status, MANAGER.hub);
    return digest;
  }

  async function render(request: RenderRequest, signal: AbortSignal): Promise<ChartContents> {
    const key = chartOfRequest(request);
    const store = await storeOf(key);
    // Other renderings wait for the same archive, so only the end of leading stops this.
    const archive = async ({ source }: Recipe): Promise<Buffer> =>
      (await store.readArchive(source.digest)) ??
      (await fetch(key, source, await kube.get(CHARTS, parseNameKey(key)), ports.signal)).archive;
    const save = (isNew: boolean): Promise<void> => store.save(isNew);
    const shop = { tools, archive, generated: store.generated, save, rules: settings, clock, signal };
    return sharingWith(charts, request, await renderChart(request, shop));
  }

  function inUse(): Set<string> {
    const pinned = charts.pins.entries().map(([, { question }]) => nameKey(question.metadata));
    return new Set([
      ...pinned,
      ...charts.renderings.entries().map(([, { question }]) => chartOfRequest(question)),
    ]);
  }

  serve(ports, charts.pins, {
    ...FETCHES,
    name: "chart-fetch",
    chartOf: ({ metadata }) => nameKey(metadata),
    answer: pin,
  });
  serve(ports, charts.renderings, {
    ...RENDERINGS,
    name: "chart-render",
    chartOf: chartOfRequest,
    answer: render,
  });
  const sweeps = controller(ports, {
    name: "chart-sweep",
    task: "clear what was kept for deleted Charts",
    inputs: [],
    reconcile: async (key) => {
      await sweep(ports, hubNamespace, inUse);
      for (const chart of new Set(stores.keys()).difference(inUse())) stores.delete(chart);
      sweeps.addAfter(key, SWEEP_MS);
    },
  });
  sweeps.addAfter("sweep", SWEEP_MS);
}
