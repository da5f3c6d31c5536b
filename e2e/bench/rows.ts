/** One line of the benchmark's table. A row with no target only informs. */
export interface Row {
  what: string;
  measured: string;
  baseline?: string;
  ratio?: number;
  target?: string;
  met?: boolean;
}

export function median(values: number[]): number {
  if (values.length < 3) throw new Error("a figure needs at least three runs");
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** In milliseconds. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Times the work and its baseline turn about, so that other load on the machine falls on both alike. */
export async function compare(
  what: string,
  {
    work,
    baseline,
    maxRatio,
    runs = 7,
  }: { work: () => Promise<unknown>; baseline: () => Promise<unknown>; maxRatio: number; runs?: number },
): Promise<Row> {
  const times = [];
  for (let run = 0; run < runs; run++)
    times.push({ baseline: await timed(baseline), measured: await timed(work) });
  return ratioRow(what, "ms", times, maxRatio);
}

/** The value that this share of the samples does not exceed. */
export function percentile(samples: number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil(samples.length * share) - 1]!;
}

export const UNITS = {
  ms: (value: number) => `${value.toFixed(1)} ms`,
  s: (milliseconds: number) => `${(milliseconds / 1000).toFixed(2)} s`,
  MiB: (value: number) => `${value.toFixed(0)} MiB`,
};

/** Compares the medians of two series of runs. Times are given in milliseconds, whatever unit they are shown in. */
export function ratioRow(
  what: string,
  unit: keyof typeof UNITS,
  runs: { measured: number; baseline: number }[],
  maxRatio?: number,
): Row {
  const measured = median(runs.map((run) => run.measured));
  const baseline = median(runs.map((run) => run.baseline));
  const ratio = measured / baseline;
  const row = { what, measured: UNITS[unit](measured), baseline: UNITS[unit](baseline), ratio };
  return maxRatio === undefined ? row : { ...row, target: `ratio <= ${maxRatio}`, met: ratio <= maxRatio };
}

/** A figure with an upper limit. */
export function limitRow(
  what: string,
  value: number,
  most: number,
  show: (value: number) => string = String,
): Row {
  return { what, measured: show(value), target: `<= ${show(most)}`, met: value <= most };
}

export function memoryRow(what: string, runs: number[], maxMiB: number): Row {
  return limitRow(what, median(runs), maxMiB, UNITS.MiB);
}
