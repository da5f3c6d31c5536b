import { mergeValues } from "@fleetward/engine/charts/values";
import { describeSource } from "@fleetward/shared/api/chart";
import { ChartError, type ChartTools, type HelmRun } from "@fleetward/shared/charts/tools";
import { digestText } from "@fleetward/shared/data/digest";
import { recordAt, stringAt, type JsonRecord } from "@fleetward/shared/data/json";
import { UserError } from "@fleetward/shared/errors";
import type { Clock } from "@fleetward/shared/runtime/clock";
import { pause } from "@fleetward/shared/runtime/wait";

export const REGISTRY = "oci://registry.invalid/charts";
const DELAYS_MS = [5, 30, 30, 300, 3000];

/**
 * Stands in for a registry and for Helm. Every chart prints the objects in its value `objects`, with its value `labels`
 * and the words below replaced, or fails with all its values if it has the value `fail`. An object may be annotated
 * `unless-served` with an API version.
 */
export class ModelCharts {
  isDown = false;
  /** While set, no rendering ends. */
  isStuck = false;
  /** Counts up to move every tag. */
  pushes = 0;
  fetches = 0;
  renderings = 0;

  toolsFor(clock: Clock): ChartTools {
    const work = (signal: AbortSignal): Promise<unknown> =>
      pause(clock, DELAYS_MS[Math.floor(clock.random() * DELAYS_MS.length)] ?? 0, signal);
    return {
      fetch: async ({ source }, signal) => {
        await work(signal);
        if (this.isDown) throw new UserError("the registry does not answer");
        this.fetches++;
        const pushed = Array.from(
          { length: this.pushes + 1 },
          (_, push) => `${source.version}${push ? `, push ${push}` : ""}`,
        );
        const all = pushed.map((text) => ({
          digest: `sha256:${digestText(describeSource(source) + text).repeat(2)}`,
          archive: Buffer.from(text),
        }));
        const found = all.findLast(({ digest }) => digest === (source.digest ?? digest));
        if (!found) throw new UserError("the registry has no such digest");
        return found;
      },
      render: async (run, signal) => {
        do await work(signal);
        while (this.isStuck && !signal.aborted);
        this.renderings++;
        return print(run, String(await run.archive()), clock);
      },
    };
  }
}

function print(run: HelmRun, archive: string, clock: Clock): Buffer {
  if (run.values.fail) throw new ChartError(`Helm: cannot render ${JSON.stringify(run.values)}`);
  function generate(): string {
    const kept = run.recall({ site: "password", name: "randAlphaNum", args: [16] });
    const value = kept ?? digestText(String(clock.random())).slice(0, 16);
    if (kept === undefined) run.made(value);
    return value;
  }
  const objects = Object.values(recordAt(run.values, "objects") ?? {}).filter(
    (one) =>
      one && !run.apiVersions?.includes(stringAt(one, "metadata", "annotations", "unless-served") ?? ""),
  );
  const text = objects
    .map((one) =>
      JSON.stringify(mergeValues(one as JsonRecord, { metadata: { labels: run.values.labels ?? {} } })),
    )
    .join("\n---\n")
    .replaceAll("$ARCHIVE", archive)
    .replaceAll("$GENERATED", () => btoa(generate()))
    .replaceAll("$PASSWORD", () => btoa(String(run.values.password)))
    .replaceAll(/\$HAS (\S+?)\$/g, (_all, version: string) => String(run.apiVersions?.includes(version)));
  return Buffer.from(text);
}
