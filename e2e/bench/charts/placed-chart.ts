import { randomUUID } from "node:crypto";
import { CHARTS } from "@fleetward/shared/api/chart";
import { OVERRIDES } from "@fleetward/shared/api/override";
import { PLACEMENTS } from "@fleetward/shared/api/placement";
import { stringAt } from "@fleetward/shared/data/json";
import type { KubeClient } from "@fleetward/shared/kube/client";
import type { Crowd } from "../scale/crowd.ts";
import type { SimulatedMember } from "../scale/simulated-member.ts";

const metadata = { name: "web", namespace: "default" };
const manager = "bench";

export const hostOf = (member: string): string => `${member}.example.com`;

/** The chart e2e/charts/web, on every member of a crowd. */
export class PlacedChart {
  readonly #client: KubeClient;
  readonly #crowd: Crowd;
  readonly #repository: string;
  #isDistinct = false;

  constructor(client: KubeClient, crowd: Crowd, repository: string) {
    this.#client = client;
    this.#crowd = crowd;
    this.#repository = repository;
  }

  async place(): Promise<void> {
    await this.#write("first");
    const spec = { resources: [{ kind: "Chart", name: metadata.name }], clusters: { names: ["*"] } };
    await this.#client.apply(PLACEMENTS, { metadata, spec }, { manager });
  }

  /** Gives each member a value of its own. */
  async makeDistinct(): Promise<void> {
    const spec = { placement: metadata.name, entries: [{ values: { host: hostOf("{{cluster.name}}") } }] };
    await this.#client.apply(OVERRIDES, { metadata, spec }, { manager });
    this.#isDistinct = true;
  }

  /** Changes one of the Chart's values, and times that until every member has all its objects, with its own values. */
  async change(version: string = randomUUID()): Promise<number> {
    const changed = new Set<SimulatedMember>();
    return this.#crowd.timeUntil(
      this.#crowd.members,
      (member, { objects, placement, digest }) => {
        const host = hostOf(this.#isDistinct ? member.name : "web");
        const isNew = ({ manifest }: (typeof objects)[number]) =>
          stringAt(manifest, "data", "version") === version && stringAt(manifest, "data", "host") === host;
        if (objects.some(isNew)) changed.add(member);
        // Only a delivery's last message has a digest.
        return changed.has(member) && placement.endsWith(metadata.name) && Boolean(digest);
      },
      () => this.#write(version),
    );
  }

  #write(version: string): Promise<unknown> {
    const source = { repository: this.#repository, name: "web", version: "1.0.0" };
    return this.#client.apply(CHARTS, { metadata, spec: { source, values: { version } } }, { manager });
  }
}
