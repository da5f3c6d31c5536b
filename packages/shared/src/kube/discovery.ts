import { recordAt, recordsAt, stringAt, valueAt, type JsonRecord } from "../data/json.ts";
import type { KubeClient } from "./client.ts";
import { kindKey } from "./object-key.ts";
import { groupOf, type Resource } from "./resource.ts";

export interface ServedResource extends Resource {
  readonly verbs: readonly string[];
  readonly subresources: readonly string[];
  /** The singular and the short names. */
  readonly aliases: readonly string[];
}

const AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

function strings(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === "string") : [];
}

function servedResource(apiVersion: string, entry: JsonRecord): ServedResource {
  return {
    apiVersion,
    kind: stringAt(recordAt(entry, "responseKind"), "kind") ?? "",
    plural: stringAt(entry, "resource") ?? "",
    namespaced: entry.scope === "Namespaced",
    verbs: strings(entry.verbs),
    subresources: recordsAt(entry, "subresources").map((item) => stringAt(item, "subresource") ?? ""),
    aliases: [...strings([entry.singularResource]), ...strings(valueAt(entry, "shortNames"))].filter(Boolean),
  };
}

/** The kinds that a cluster serves at one moment. */
export class Catalog {
  /** Every served version of every kind, the preferred version of each first. */
  readonly resources: readonly ServedResource[];
  /** API versions whose server does not answer. Nothing can be concluded about their kinds. */
  readonly broken: readonly string[];
  readonly #byKind: Map<string, ServedResource[]>;

  constructor(resources: readonly ServedResource[], broken: readonly string[]) {
    this.resources = resources;
    this.broken = broken;
    this.#byKind = Map.groupBy(resources, kindKey);
  }

  /** The served versions of a kind (`group/Kind`), the preferred one first. */
  versions(kind: string): readonly ServedResource[] {
    return this.#byKind.get(kind) ?? [];
  }

  preferred(kind: string): ServedResource | undefined {
    return this.versions(kind)[0];
  }

  find(type: { apiVersion: string; kind: string }): ServedResource | undefined {
    return this.versions(kindKey(type)).find(({ apiVersion }) => apiVersion === type.apiVersion);
  }

  /** The preferred version of every kind that can be listed and watched. */
  watchable(): ServedResource[] {
    return [...this.#byKind.values()]
      .flatMap((versions) => versions.slice(0, 1))
      .filter(({ verbs }) => verbs.includes("list") && verbs.includes("watch"));
  }

  isBroken(group: string): boolean {
    return this.broken.some((apiVersion) => groupOf(apiVersion) === group);
  }
}

/** Reads what a cluster serves. A broken group is listed as such, and keeps the kinds it had in `previous`. */
export async function discover(client: KubeClient, previous?: Catalog): Promise<Catalog> {
  const documents = await Promise.all(
    ["/api", "/apis"].map((path) => client.request({ method: "GET", path, accept: AGGREGATED })),
  );
  if (documents.some((document) => recordsAt(document, "items").length === 0)) {
    throw new Error("the API server's discovery document is empty");
  }
  const resources: ServedResource[] = [];
  const broken: string[] = [];
  for (const group of documents.flatMap((document) => recordsAt(document, "items"))) {
    const name = stringAt(group, "metadata", "name");
    for (const version of recordsAt(group, "versions")) {
      const apiVersion = [name, stringAt(version, "version")].filter(Boolean).join("/");
      if (version.freshness === "Stale") {
        broken.push(apiVersion);
        resources.push(...(previous?.resources.filter((known) => known.apiVersion === apiVersion) ?? []));
      } else {
        const served = recordsAt(version, "resources").map((entry) => servedResource(apiVersion, entry));
        resources.push(...served.filter(({ kind }) => kind !== ""));
      }
    }
  }
  return new Catalog(resources, broken);
}
