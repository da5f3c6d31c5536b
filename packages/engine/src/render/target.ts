import { isChart } from "@fleetward/shared/api/chart";
import type { Policy } from "@fleetward/shared/api/policy";
import { digestJson, digestText } from "@fleetward/shared/data/digest";
import type { Rendering } from "./rendering.ts";
import type { ManifestSet } from "../objects/manifest-set.ts";

/** No member ever reports this digest. */
const UNFINISHED = "unfinished";

/** What the targets of one source have in common. */
export interface Basis {
  source: ManifestSet;
  policy: Policy;
  salt: string;
  /** When the source was made, if it is a revision. */
  revisionCreated?: number | undefined;
}

/** What a member should run. Members that should run the same share one. */
export class Target {
  readonly rendering: Rendering;
  readonly manifests: ManifestSet;
  readonly policy: Policy;
  readonly source: ManifestSet;
  readonly revisionCreated: number | undefined;
  readonly #seed: string;
  #inputsDigest: string | undefined;
  #memo = { of: "", digest: "" };

  constructor(rendering: Rendering, { source, policy, salt, revisionCreated }: Basis) {
    this.source = source;
    this.revisionCreated = revisionCreated;
    this.rendering = rendering;
    this.manifests = rendering.manifests;
    this.policy = policy;
    this.#seed = digestJson([salt, policy]);
  }

  /** False while it is being selected or rendered. Its manifests then say nothing about what should run. */
  get isFinished(): boolean {
    return this.rendering.isFinished;
  }

  /** Whether it is unfinished or some object fails to render, so that its members stay on their last good version. */
  get blocked(): boolean {
    return !this.isFinished || this.rendering.failures.size > 0;
  }

  /** Whether the members may run objects of a chart that `manifests` lacks. */
  get hasFailedChart(): boolean {
    return this.rendering.failures.keys().some(isChart);
  }

  get digest(): string {
    if (!this.isFinished) return UNFINISHED;
    // Barring an object leaves it on the member, so a rollout must not take that for the same as omitting it.
    const of = this.blocked ? "blocked" : this.manifests.digest + (this.rendering.barred.size || "");
    if (this.#memo.of !== of) this.#memo = { of, digest: digestText(this.#seed + of) };
    return this.#memo.digest;
  }

  /**
   * The same for members that are sent the same, apart from how many of the replicas they get. A share of 0 starts no
   * pod, and so differs from any other.
   */
  get contentDigest(): string {
    const { renderInputs } = this.rendering;
    if (!renderInputs.divided || this.blocked) return this.digest;
    this.#inputsDigest ??= digestJson({
      ...renderInputs,
      shares: renderInputs.shares?.flatMap(({ object, replicas }) => (replicas > 0 ? object : [])),
    });
    return digestText(this.#seed + this.source.digest + this.#inputsDigest);
  }

  /** Covers what `digest` leaves out, and would be sent as soon as the restrictions were lifted. */
  get barredDigest(): string | undefined {
    const { barred } = this.rendering;
    return barred.size > 0 ? digestJson(Object.fromEntries(barred)) : undefined;
  }
}
