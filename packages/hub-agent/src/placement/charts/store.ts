import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { Generated, keptValue } from "@fleetward/engine/charts/generated";
import { ANNOTATION, LABEL, MANAGER } from "@fleetward/shared/api/names";
import { archiveName, recordName } from "@fleetward/shared/charts/stored";
import { ChartError, type Fetched } from "@fleetward/shared/charts/tools";
import { parseAs } from "@fleetward/shared/data/json";
import { UserError } from "@fleetward/shared/errors";
import { ONLY_IF_ABSENT } from "@fleetward/shared/kube/client";
import { PART_BYTES, readParts, writeParts } from "@fleetward/shared/api/parted-secrets";
import { SECRETS, type DataObject } from "@fleetward/shared/kube/resource";
import type { Kube } from "@fleetward/shared/runtime/ports";
import * as z from "zod";

/** Twice as many as a rollout has revisions. An older version is fetched again by its digest. */
const ARCHIVES_KEPT = 20;
const PINS_KEPT = 500;
export const COMPONENT = { record: "chart", archive: "chart-archive" };

const pin = z.object({ source: z.string(), digest: z.string() });
const stored = z.object({ pins: z.array(pin), generated: z.array(keptValue) });

interface Home {
  kube: Kube;
  namespace: string;
  /** The hub's own secret. */
  salt: string;
}

function labelsOf(component: string, record: string): Record<string, string> {
  return { [LABEL.generated]: "true", [LABEL.component]: component, [LABEL.placement]: record };
}

export function archivesOf(record: string): string {
  return `${LABEL.component}=${COMPONENT.archive},${LABEL.placement}=${record}`;
}

/** What the hub keeps for one Chart: a Secret with its pins and generated values, and Secrets with its archives. */
export class ChartStore {
  readonly generated: Generated;
  /** Set when a write has failed. What is in memory may then differ from what is stored, so the store must be read anew. */
  isLost = false;
  readonly #kube: Kube;
  readonly #namespace: string;
  readonly #chart: string;
  /** The last used last. */
  #pins: z.infer<typeof pin>[];
  #version: string | undefined;
  #saved = Promise.resolve();
  #isQueued = false;

  static async read(home: Home, chart: string): Promise<ChartStore> {
    const { kube, namespace } = home;
    const secret = await kube.get(SECRETS, { name: recordName(chart), namespace });
    if (!secret) return new ChartStore(home, chart, { pins: [], generated: [] }, ONLY_IF_ABSENT);
    const bytes = await promisify(gunzip)(Buffer.from(secret.data?.record ?? "", "base64")).catch(() => "");
    const record = parseAs(stored, String(bytes));
    // Starting afresh would give every member new passwords.
    if (!record)
      throw new UserError(`the Secret ${namespace}/${secret.metadata.name} is damaged; restore it`);
    return new ChartStore(home, chart, record, secret.metadata.resourceVersion);
  }

  private constructor(
    { kube, namespace, salt }: Home,
    chart: string,
    record: z.infer<typeof stored>,
    version?: string,
  ) {
    this.#kube = kube;
    this.#namespace = namespace;
    this.#chart = chart;
    this.#pins = record.pins;
    this.#version = version;
    this.generated = new Generated(record.generated, `${salt} ${chart}`);
  }

  /** The digest that a source and version is pinned to. With `wanted`, only if it has had that one. */
  digestOf(source: string, wanted: string | undefined): string | undefined {
    return this.#pins.findLast((one) => one.source === source && one.digest === (wanted ?? one.digest))
      ?.digest;
  }

  async pin(source: string, digest: string): Promise<void> {
    const others = this.#pins.filter((one) => one.source !== source || one.digest !== digest);
    const isLast = others.length < this.#pins.length && this.#pins.at(-1) !== others.at(-1);
    this.#pins = [...others, { source, digest }].slice(-PINS_KEPT);
    await this.save(!isLast);
    if (!isLast && this.#pins.length > ARCHIVES_KEPT) await this.#prune();
  }

  readArchive(digest: string): Promise<Buffer | undefined> {
    return readParts(this.#kube, { name: archiveName(this.#chart, digest), namespace: this.#namespace });
  }

  writeArchive({ digest, archive }: Fetched): Promise<void> {
    const labels = labelsOf(COMPONENT.archive, recordName(this.#chart));
    return writeParts(
      this.#kube,
      { name: archiveName(this.#chart, digest), namespace: this.#namespace, labels },
      archive,
    );
  }

  /** Resolves when all that is in memory is stored. `isNew` says that there is more than at the last call. */
  save(isNew: boolean): Promise<void> {
    if (!isNew || this.#isQueued) return this.#saved;
    this.#isQueued = true;
    this.#saved = this.#saved.then(() => this.#write());
    this.#saved.catch(() => (this.isLost = true));
    return this.#saved;
  }

  async #write(): Promise<void> {
    this.#isQueued = false;
    const bytes = await promisify(gzip)(
      JSON.stringify({ pins: this.#pins, generated: this.generated.values }),
    );
    if (bytes.length > PART_BYTES)
      throw new ChartError(
        `the chart's generated values are over the limit of ${PART_BYTES >> 10} KiB; use a Chart for each part of the fleet`,
      );
    const name = recordName(this.#chart);
    // With the version, another leader's values are never overwritten.
    const metadata = {
      name,
      namespace: this.#namespace,
      resourceVersion: this.#version,
      labels: labelsOf(COMPONENT.record, name),
      annotations: { [ANNOTATION.chart]: this.#chart },
    };
    const body = { metadata, data: { record: bytes.toString("base64") } };
    const written = await this.#kube.apply<DataObject>(SECRETS, body, { manager: MANAGER.hub });
    this.#version = written.metadata.resourceVersion;
  }

  async #prune(): Promise<void> {
    const [namespace, labelSelector] = [this.#namespace, archivesOf(recordName(this.#chart))];
    const old = this.#pins.slice(0, -ARCHIVES_KEPT).map(({ digest }) => digest);
    const recent = new Set(this.#pins.slice(-ARCHIVES_KEPT).map(({ digest }) => digest));
    const names = old
      .filter((digest) => !recent.has(digest))
      .map((digest) => archiveName(this.#chart, digest));
    for (const { metadata } of await this.#kube.list(SECRETS, {
      namespace,
      labelSelector,
      metadataOnly: true,
    }))
      if (names.some((name) => metadata.name.startsWith(name))) await this.#kube.delete(SECRETS, metadata);
  }
}
