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
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let run = 0; run < runs; run++) {
    theirs.push(await timed(baseline));
    ours.push(await timed(work));
  }
  const ratio = median(ours) / median(theirs);
  const show = (times: number[]) => `${median(times).toFixed(1)} ms`;
  return {
    what,
    measured: show(ours),
    baseline: show(theirs),
    ratio,
    target: `ratio <= ${maxRatio}`,
    met: ratio <= maxRatio,
  };
}
