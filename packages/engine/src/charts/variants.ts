import { sortedBy } from "@fleetward/shared/data/order";
import type { Steps } from "@fleetward/shared/runtime/slices";
import type { Manifest } from "../objects/manifest-set.ts";
import { OverrideError } from "../render/overrides/apply.ts";
import type { Recipient } from "./member-view.ts";
import type { Hold } from "./questions.ts";
import { requestFor } from "./recipe.ts";
import type { ChartContents, ChartService } from "./service.ts";

/** No member has this name. */
const WITHOUT_OVERRIDES = "";

/** What a chart has over all members. Each object is there once, in the version without Overrides if that has it. */
export type Union = Pick<ChartContents, "manifests" | "refusals" | "idleHooks" | "needs" | "referrers">;

function withClaimsOf(manifest: Manifest, { outline }: Manifest): Manifest {
  if (!manifest.outline || !outline?.claims.length) return manifest;
  return {
    ...manifest,
    outline: { ...manifest.outline, claims: [...new Set([...manifest.outline.claims, ...outline.claims])] },
  };
}

/**
 * One recipe, rendered for each member that its placement may run on. It is also rendered with no member's values,
 * which gives a divided workload its count.
 */
export class Variants {
  readonly recipe: Manifest;
  readonly #service: ChartService;
  readonly #changed: () => void;
  /** By member. One is missing if it cannot be asked for, which its own rendering reports. */
  readonly #holds = new Map<string, Hold<ChartContents>>();
  /** Those that have no answer yet. */
  readonly #awaited = new Set<Hold<ChartContents>>();

  constructor(recipe: Manifest, service: ChartService, changed: () => void) {
    this.recipe = recipe;
    this.#service = service;
    // Each notice costs as much as there are members, and only the last of a batch changes anything.
    this.#changed = () => this.isPending || changed();
  }

  get isPending(): boolean {
    for (const hold of this.#awaited) if (hold.answer) this.#awaited.delete(hold);
    return this.#awaited.size > 0;
  }

  /** Helm's message, if the recipe is of no use to any member. */
  get failure(): string | undefined {
    const members = sortedBy(this.#holds, ([name]) => name).filter(([name]) => name !== WITHOUT_OVERRIDES);
    const answers = (members.length > 0 ? members : [...this.#holds]).map(([, { answer }]) => answer);
    return answers.every((answer) => answer?.failure !== undefined) ? answers[0]?.failure : undefined;
  }

  /** Differs when `union` would. */
  get signature(): string {
    const plain = this.#holds.get(WITHOUT_OVERRIDES);
    return [...this.#distinct(), ...(plain?.answer?.value ? [{ id: `plain ${plain.id}` }] : [])]
      .map(({ id }) => id)
      .join();
  }

  /** Takes in the members with these names. */
  *follow(recipients: ReadonlyMap<string, Recipient>, names: Iterable<string>): Steps {
    for (const name of names) {
      const recipient = recipients.get(name);
      this.#ask(name, recipient?.view.apis ? recipient : undefined);
      yield;
    }
    const [first] = sortedBy(recipients, ([name]) => name).filter(([, { view }]) => view.apis);
    this.#ask(WITHOUT_OVERRIDES, { entries: [], view: { ...first?.[1].view, name: undefined } });
  }

  *union(): Steps<Union> {
    const union: Union = {
      manifests: new Map(),
      refusals: new Map(),
      idleHooks: new Set(),
      needs: [],
      referrers: [],
    };
    const [needs, referrers] = [new Set<string>(), new Map<string, Manifest>()];
    const [plain, all] = [this.#holds.get(WITHOUT_OVERRIDES), this.#distinct()];
    for (const { answer } of all.length > 0 ? all : [plain ?? { answer: undefined }]) {
      for (const [key, manifest] of answer?.value?.manifests ?? []) {
        const first = union.manifests.get(key) ?? {
          ...(plain?.answer?.value?.manifests.get(key) ?? manifest),
          on: (member: string) => this.#versionOn(member, key),
        };
        union.manifests.set(key, withClaimsOf(first, manifest));
      }
      for (const [key, why] of answer?.value?.refusals ?? []) union.refusals.set(key, why);
      for (const key of answer?.value?.idleHooks ?? []) union.idleHooks.add(key);
      for (const key of answer?.value?.needs ?? []) needs.add(key);
      for (const one of answer?.value?.referrers ?? []) referrers.set(one.key, referrers.get(one.key) ?? one);
      yield;
    }
    return { ...union, needs: [...needs], referrers: [...referrers.values()] };
  }

  close(): void {
    for (const hold of this.#holds.values()) hold.release();
    this.#holds.clear();
    this.#awaited.clear();
  }

  #versionOn(member: string, key: string): Manifest | "absent" | "unknown" {
    const contents = this.#holds.get(member)?.answer?.value;
    return contents ? (contents.manifests.get(key) ?? "absent") : "unknown";
  }

  /** The members' renderings that have succeeded. */
  #distinct(): Hold<ChartContents>[] {
    const rendered = sortedBy(this.#holds, ([name]) => name).filter(
      ([name, { answer }]) => name !== WITHOUT_OVERRIDES && answer?.value,
    );
    return [...new Map(rendered.map(([, hold]) => [hold.id, hold])).values()];
  }

  #ask(name: string, recipient: Recipient | undefined): void {
    const before = this.#holds.get(name);
    this.#holds.delete(name);
    try {
      if (!recipient) return;
      const { id, request } = requestFor(this.recipe, recipient.entries, recipient.view);
      const hold = this.#service.renderings.hold(id, request, this.#changed);
      this.#holds.set(name, hold);
      this.#awaited.add(hold);
    } catch (error) {
      if (!(error instanceof OverrideError)) throw error;
    } finally {
      before?.release();
      if (before) this.#awaited.delete(before);
    }
  }
}
