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

/** A gauge that is read when it is scraped, so that keeping it costs nothing. */
export function gauge(name: string, help: string, labelName?: string): Probe {
  const probes = new Set<{ read: () => number; label: string | undefined }>();
  new Gauge({
    name: `fleetward_${name}`,
    help,
    labelNames: labelName ? [labelName] : [],
    registers,
    collect(): void {
      this.reset();
      for (const { read, label } of probes) this.inc(labelName ? { [labelName]: label } : {}, read());
    },
  });
  return (read, signal, label) => {
    const probe = { read, label };
    if (!signal.aborted) probes.add(probe);
    signal.addEventListener("abort", () => probes.delete(probe), { once: true });
  };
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

export function collectProcessMetrics(): void {
  if (registry.getSingleMetric("process_cpu_seconds_total")) return;
  // The default of 10 ms would wake an idle agent a hundred times a second.
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 250 });
}
