import type { Chart } from "@fleetward/shared/api/chart";
import type { Problem } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import { digestJson } from "@fleetward/shared/data/digest";
import type { Reach } from "@fleetward/shared/envelope/reach";
import { UserError } from "@fleetward/shared/errors";
import { objectKey } from "@fleetward/shared/kube/object-key";
import type { Steps } from "@fleetward/shared/runtime/slices";
import type { Manifest } from "../objects/manifest-set.ts";
import { problemWith } from "../objects/problem.ts";
import type { Content } from "./source.ts";
import type { Recipient } from "../charts/member-view.ts";
import type { Hold } from "../charts/questions.ts";
import { inputsOf, makeRecipe } from "../charts/recipe.ts";
import type { ChartService } from "../charts/service.ts";
import { Variants, type Union } from "../charts/variants.ts";

export interface ChartHost {
  service: ChartService;
  forTenant: boolean;
  recipients: ReadonlyMap<string, Recipient>;
  /** A hub object that values come from. */
  input: (key: string) => Content | "unread" | undefined;
}

/**
 * One Chart of one placement. An edit takes effect only once it has been fetched and has rendered for some member.
 * Until then the last good recipe stays in force, and the placement's other objects are not held up.
 */
export class SelectedChart {
  /** What is in force. */
  good: (Union & { recipe: Manifest; reach: Reach }) | undefined;
  problem: Problem | undefined;
  readonly #host: ChartHost;
  readonly #changed: () => void;
  #pin: Hold<string> | undefined;
  /** What the last recipe was made from. */
  #made: { from: string; recipe: Manifest } | undefined;
  #current: Variants | undefined;
  #next: Variants | undefined;
  #signature = "";

  /** `changed` asks for `catchUp` to be called. */
  constructor(host: ChartHost, changed: () => void) {
    this.#host = host;
    this.#changed = changed;
  }

  get isPending(): boolean {
    return this.problem?.reason === REASON.pending;
  }

  /** `members` are those that have changed since the last call. */
  *catchUp(chart: Chart, reach: Reach, members: readonly string[]): Steps {
    const { service, recipients } = this.#host;
    const outcome = this.#recipe(chart, reach);
    const recipe = typeof outcome === "object" ? outcome : undefined;
    const isNew = recipe && ![this.#current, this.#next].some((one) => one?.recipe.digest === recipe.digest);
    if (recipe?.digest !== this.#next?.recipe.digest) {
      this.#next?.close();
      this.#next = isNew ? new Variants(recipe, service, this.#changed) : undefined;
    }
    if (this.#current) yield* this.#current.follow(recipients, members);
    if (this.#next) yield* this.#next.follow(recipients, isNew ? [...recipients.keys()] : members);
    const wanted = recipe && (this.#next ?? this.#current);
    const isPending = outcome === undefined || wanted?.isPending;
    const failure = typeof outcome === "string" ? outcome : isPending ? undefined : this.#next?.failure;
    if (this.#next && !isPending && failure === undefined) {
      this.#current?.close();
      [this.#current, this.#next] = [this.#next, undefined];
      yield* this.#unite(this.#current, reach);
    } else if (this.#current && this.good && !this.#current.isPending)
      yield* this.#unite(this.#current, this.good.reach);
    const key = objectKey(chart);
    if (failure !== undefined)
      this.problem = problemWith(key, REASON.chartFailed, `${failure}; members keep its last good version`);
    else
      this.problem = isPending
        ? problemWith(key, REASON.pending, "it is being fetched and rendered")
        : undefined;
  }

  close(): void {
    this.#pin?.release();
    this.#current?.close();
    this.#next?.close();
  }

  *#unite(variants: Variants, reach: Reach): Steps {
    const { recipe, signature } = variants;
    // When every member fails, what they have is still what was last rendered.
    if (recipe === this.good?.recipe && (signature === this.#signature || signature === "")) return;
    this.good = { ...(yield* variants.union()), recipe, reach };
    this.#signature = signature;
  }

  /** The recipe, or why there can be none. Undefined while that is not known. */
  #recipe(chart: Chart, reach: Reach): Manifest | string | undefined {
    const { service, forTenant } = this.#host;
    const id = digestJson([objectKey(chart), chart.metadata.uid, chart.spec.source, chart.spec.credentials]);
    if (this.#pin?.id !== id) {
      this.#pin?.release();
      this.#pin = service.pins.hold(id, chart, this.#changed);
    }
    const { value: digest, failure } = this.#pin.answer ?? {};
    const inputs = new Map<string, Content | undefined>();
    for (const key of inputsOf(chart)) {
      const content = this.#host.input(key);
      if (content === "unread") return undefined;
      inputs.set(key, content);
    }
    if (digest === undefined) return failure;
    const marks = [...inputs.values()].map((content) => [content?.input, content?.isClusterWide]);
    const from = digestJson([chart.spec, chart.metadata.labels, reach, digest, marks]);
    try {
      if (this.#made?.from !== from)
        this.#made = {
          from,
          recipe: makeRecipe({ chart, reach, forTenant, digest, input: (key) => inputs.get(key) }),
        };
      return this.#made.recipe;
    } catch (error) {
      if (error instanceof UserError) return error.message;
      throw error;
    }
  }
}
