import { digestJson } from "@fleetward/shared/data/digest";
import { Index } from "@fleetward/shared/data/index";
import { knownTo } from "../charts/member-view.ts";
import { Target, type Basis } from "./target.ts";
import type { Quota } from "./growth.ts";
import { Rendering, type RenderInputs } from "./rendering.ts";

/** The targets made from one source: one for each set of render inputs, for as long as a member uses it. */
export class SharedTargets {
  readonly #basis: Basis;
  readonly #targets = new Map<string, Target>();
  readonly #inputsOf = new Map<string, string>();
  readonly #users = new Index<string>();
  readonly #quota: Quota;

  constructor(basis: Basis, quota: Quota) {
    this.#basis = basis;
    this.#quota = quota;
  }

  get unused(): boolean {
    return this.#targets.size === 0;
  }

  assign(member: string, renderInputs: RenderInputs): Target {
    const id = digestJson([renderInputs, knownTo(this.#basis.source)]);
    const previous = this.#targets.get(this.#inputsOf.get(member) ?? "")?.rendering;
    const target =
      this.#targets.get(id) ??
      new Target(new Rendering(this.#basis.source, renderInputs, previous, this.#quota), this.#basis);
    if (this.#inputsOf.get(member) !== id) this.release(member);
    this.#targets.set(id, target);
    this.#inputsOf.set(member, id);
    this.#users.set(id, member, true);
    return target;
  }

  release(member: string): void {
    const id = this.#inputsOf.get(member);
    if (id === undefined) return;
    this.#inputsOf.delete(member);
    this.#users.set(id, member, false);
    if (this.#users.get(id).size > 0) return;
    this.#targets.get(id)?.rendering.close();
    this.#targets.delete(id);
  }

  close(): void {
    for (const member of this.#inputsOf.keys()) this.release(member);
  }
}

export type Digests = Pick<Target, "digest" | "barredDigest">;

/** The digests of the target that these inputs would give. Undefined if some object fails or awaits its share. */
export async function digestsUnder(
  basis: Basis,
  inputs: RenderInputs,
  quota: Quota,
): Promise<Digests | undefined> {
  const target = new Target(new Rendering(basis.source, inputs, undefined, quota), basis);
  if (!target.isFinished) await new Promise<void>((resolve) => target.manifests.whenWhole.add(resolve));
  target.rendering.close();
  // Such a digest does not cover all of the source, so two different ones could look the same.
  if (target.blocked || target.rendering.awaitingShare.size > 0) return undefined;
  return { digest: target.digest, barredDigest: target.barredDigest };
}
