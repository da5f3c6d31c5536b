import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";

/** One process is one agent, so one registry serves it. */
export const registry = new Registry();
const registers = [registry];

export function counter<Label extends string>(
  name: string,
  help: string,
  labelNames: Label[],
): Counter<Label> {
  return new Counter({ name: `fleetward_${name}_total`, help, labelNames, registers });
}

export function secondsHistogram(name: string, help: string): Histogram {
  const buckets = [0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];
  return new Histogram({ name: `fleetward_${name}_seconds`, help, buckets, registers });
}

/** Adds a reading to a gauge until the signal is aborted. */
export type Probe = (read: () => number, signal: AbortSignal, label?: string) => void;

export type Sample<Label extends string> = [labels: Partial<Record<Label, string>>, value: number];

/** Adds readings to a gauge until the signal is aborted. */
export type SeriesProbe<Label extends string> = (
  read: () => Iterable<Sample<Label>>,
  signal: AbortSignal,
) => void;

/** A gauge that is read when it is scraped, so that keeping it costs nothing, and no series outlasts its subject. */
export function seriesGauge<Label extends string>(
  name: string,
  help: string,
  labelNames: readonly Label[],
): SeriesProbe<Label> {
  const probes = new Set<() => Iterable<Sample<Label>>>();
  new Gauge({
    name: `fleetward_${name}`,
    help,
    labelNames,
    registers,
    collect(): void {
      this.reset();
      for (const read of probes) for (const [labels, value] of read()) this.inc(labels, value);
    },
  });
  return (read, signal) => {
    if (!signal.aborted) probes.add(read);
    signal.addEventListener("abort", () => probes.delete(read), { once: true });
  };
}

/** The same, with one reading from each probe. */
export function gauge(name: string, help: string, labelName?: string): Probe {
  const add = seriesGauge(name, help, labelName ? [labelName] : []);
  return (read, signal, label) => add(() => [[labelName ? { [labelName]: label } : {}, read()]], signal);
}

export const queueDepth = gauge("queue_depth", "Keys that are due or being worked on.", "queue");

const apiRequests = counter(
  "api_requests",
  "Requests to the API server. The code is 0 when no answer came.",
  ["method", "code"],
);

export function countApiRequest(method: string, code: number): void {
  apiRequests.inc({ method, code });
}

/** Often enough to tell a stall of 100 ms. The default of 10 ms would wake an idle agent a hundred times a second. */
const LAG_SAMPLE_MS = 25;

/** Unlike Node's standard lag metrics, which each scrape resets, a histogram gives every reader every stall. */
function measureLag(): void {
  const lag = new Histogram({
    name: "fleetward_event_loop_lag_seconds",
    help: `How late a timer ran that is due every ${LAG_SAMPLE_MS} ms.`,
    buckets: [0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 10],
    registers,
  });
  const longest = new Gauge({
    name: "fleetward_event_loop_lag_max_seconds",
    help: "The longest such delay since the agent started.",
    registers,
  });
  let [last, most] = [performance.now(), 0];
  setInterval(() => {
    const now = performance.now();
    const seconds = Math.max(0, now - last - LAG_SAMPLE_MS) / 1000;
    last = now;
    lag.observe(seconds);
    if (seconds > most) longest.set((most = seconds));
  }, LAG_SAMPLE_MS).unref();
}

export function collectProcessMetrics(): void {
  if (registry.getSingleMetric("process_cpu_seconds_total")) return;
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 250 });
  // Gauges with a counter's suffix, which `promtool check metrics` refuses. Each is the sum of a gauge that stays.
  for (const what of ["handles", "requests", "resources"])
    registry.removeSingleMetric(`nodejs_active_${what}_total`);
  measureLag();
}
