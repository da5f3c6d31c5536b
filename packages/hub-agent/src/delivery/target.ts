import type { Problem } from "@fleetward/shared/api/conditions";
import type { Policy } from "@fleetward/shared/api/policy";
import { digestJson, digestText } from "@fleetward/shared/data/digest";
import type { ManifestSet } from "../selection/manifest-set.ts";

/** What a member should run. Members that should run the same share one. */
export class Target {
  readonly manifests: ManifestSet;
  readonly policy: Policy;
  /** What the placement selects that these members do not get, and why. */
  readonly problems: () => Problem[];
  readonly #seed: string;
  #memo = { of: "", digest: "" };

  constructor(manifests: ManifestSet, policy: Policy, salt: string, problems: () => Problem[] = () => []) {
    this.problems = problems;
    this.manifests = manifests;
    this.policy = policy;
    this.#seed = digestJson([salt, policy]);
  }

  get digest(): string {
    const of = this.manifests.digest;
    if (this.#memo.of !== of) this.#memo = { of, digest: digestText(this.#seed + of) };
    return this.#memo.digest;
  }
}
