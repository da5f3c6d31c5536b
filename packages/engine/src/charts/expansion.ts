import { isChart } from "@fleetward/shared/api/chart";
import type { Job, Slicer, Steps } from "@fleetward/shared/runtime/slices";
import { ManifestSet, type Manifest } from "../objects/manifest-set.ts";
import { OverrideError } from "../render/overrides/apply.ts";
import { NOT_REPORTED, type Recipient } from "./member-view.ts";
import type { Hold } from "./questions.ts";
import { isFromChart, requestFor } from "./recipe.ts";
import type { ChartContents, ChartService } from "./service.ts";

/** What has become of one Chart. */
interface Expanded {
  hold?: Hold<ChartContents> | undefined;
  /** The last that was rendered. It stays while there is a failure. */
  contents?: ChartContents | undefined;
  used: string[];
  failure?: OverrideError | string | undefined;
}

/**
 * A source as some members see it: each Chart's objects are those that Helm renders for them. The recipes stay, and are
 * touched when `outcomeOf` changes. `manifests` is not whole while Helm is at work.
 */
export class Expansion {
  readonly manifests: ManifestSet;
  readonly #source: ManifestSet;
  readonly #recipient: Recipient;
  readonly #service: ChartService;
  readonly #charts = new Map<string, Expanded>();
  /** The keys to look at again, and whether each went missing unseen. */
  readonly #backlog: Map<string, boolean>;
  readonly #job: Job;

  constructor(source: ManifestSet, recipient: Recipient, service: ChartService, slicer: Slicer) {
    this.manifests = new ManifestSet(source.now);
    this.#source = source;
    this.#recipient = recipient;
    this.#service = service;
    this.#backlog = new Map([...source.charts, ...source.keys()].map((key) => [key, false]));
    const isAnswered = (): boolean => this.#charts.values().every(({ hold }) => !hold || hold.answer);
    this.#job = slicer.job({
      work: () => this.#catchUp(),
      done: () => source.isWhole && isAnswered() && this.manifests.endChange(),
    });
    source.listeners.add(this.#follow);
    source.whenWhole.add(this.#resume);
    this.manifests.beginChange();
    this.#resume();
  }

  outcomeOf(chart: string): Pick<Expanded, "used" | "failure"> {
    return this.#charts.get(chart) ?? { used: [] };
  }

  close(): void {
    this.#source.listeners.delete(this.#follow);
    this.#source.whenWhole.delete(this.#resume);
    this.#job.stop();
    for (const { hold } of this.#charts.values()) hold?.release();
  }

  readonly #follow = (key: string, vanished: boolean): void => {
    this.#backlog.set(key, this.#backlog.get(key) || vanished);
    this.manifests.beginChange();
    // The members may move on to another rendering before this one gets to the object.
    if (vanished) this.manifests.touch(key, true);
    this.#resume();
  };

  readonly #resume = (): void => {
    if (this.#source.isWhole) this.#job.start();
  };

  *#catchUp(): Steps {
    for (const [key, vanished] of this.#backlog) {
      this.#backlog.delete(key);
      if (isChart(key)) this.#expand(key, vanished);
      this.manifests.set(key, this.#versionOf(key), vanished);
      if (isChart(key)) this.manifests.touch(key, vanished);
      if (this.#backlog.size > 0) yield;
    }
  }

  #expand(key: string, vanished: boolean): void {
    const [recipe, before] = [this.#source.get(key), this.#charts.get(key)];
    const after = recipe && this.#ask(recipe);
    before?.hold?.release();
    if (after) this.#charts.set(key, { ...after, contents: after.contents ?? before?.contents });
    else this.#charts.delete(key);
    const contents = this.#charts.get(key)?.contents;
    if (contents === before?.contents) return;
    for (const object of [
      ...(contents?.manifests.keys() ?? []),
      ...(before?.contents?.manifests.keys() ?? []),
    ])
      this.#backlog.set(object, this.#backlog.get(object) || vanished);
  }

  #ask(recipe: Manifest): Expanded {
    const { entries, view } = this.#recipient;
    try {
      const { id, request, used } = requestFor(recipe, entries, view);
      if (!view.apis) return { used, failure: NOT_REPORTED };
      const hold = this.#service.renderings.hold(id, request, () => this.#follow(recipe.key, false));
      return { hold, used, contents: hold.answer?.value, failure: hold.answer?.failure };
    } catch (error) {
      if (error instanceof OverrideError) return { used: [], failure: error };
      throw error;
    }
  }

  /** The source has settled who wins an object that several offer. */
  #versionOf(key: string): Manifest | undefined {
    const chosen = this.#source.get(key);
    if (chosen && !isFromChart(chosen) && !chosen.yieldsTo) return chosen;
    const allowed = (origin = ""): Manifest[] => {
      const contents = this.#charts.get(origin)?.contents;
      return contents?.refusals.has(key) ? [] : [contents?.manifests.get(key) ?? []].flat();
    };
    if (chosen?.yieldsTo) return allowed(chosen.yieldsTo)[0] ?? chosen;
    return [chosen?.origin, ...[...this.#charts.keys()].sort()].flatMap(allowed)[0];
  }
}
