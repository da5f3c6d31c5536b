import { APPLIED_BINDINGS } from "@fleetward/shared/api/applied-binding";
import { LABEL } from "@fleetward/shared/api/names";
import { discover } from "@fleetward/shared/kube/discovery";
import { describeKey, objectKey } from "@fleetward/shared/kube/object-key";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import type { Site } from "../harness/fleet.ts";

function isPlaced({ metadata }: KubeObject): boolean {
  return metadata.labels?.[LABEL.managed] === "true";
}

/** What happened between two sightings of an object, if an upgrade may not do that. */
function harmTo(before: KubeObject, after: KubeObject | undefined): string | undefined {
  if (!after || after.metadata.deletionTimestamp) return "was deleted";
  if (after.metadata.uid !== before.metadata.uid) return "was recreated";
  if (!isPlaced(before)) return undefined;
  if (!isPlaced(after)) return "was released";
  const [from, to] = [before.metadata.generation, after.metadata.generation];
  return from === to ? undefined : `went from generation ${from} to ${to}`;
}

/** Remembers a member's placed objects, its AppliedBindings, and all that is in some namespaces, such as Pods. */
export class Witness {
  readonly #site: Site;
  readonly #namespaces: string[];
  readonly #seen = new Map<string, KubeObject>();

  constructor(site: Site, namespaces: string[]) {
    this.#site = site;
    this.#namespaces = namespaces;
  }

  /** Describes the harm done to the objects that earlier calls saw, apart from those that were meant to go. */
  async harm(removed: KubeObject[] = []): Promise<string[]> {
    const live = await this.#survey();
    for (const [key, object] of live) if (!this.#seen.has(key)) this.#seen.set(key, object);
    for (const object of removed) this.#seen.delete(objectKey(object));
    return [...this.#seen].flatMap(([key, before]) => {
      const harm = harmTo(before, live.get(key));
      return harm ? `${describeKey(key)} on ${this.#site.name} ${harm}` : [];
    });
  }

  async #survey(): Promise<Map<string, KubeObject>> {
    const { client } = this.#site;
    const kinds = (await discover(client)).watchable().filter(({ kind }) => kind !== "Event");
    const lists = await Promise.all(kinds.map((kind) => client.list(kind, { metadataOnly: true })));
    const watched = lists.flat().filter((object) => {
      const namespace = object.kind === "Namespace" ? object.metadata.name : object.metadata.namespace;
      return (
        isPlaced(object) ||
        object.kind === APPLIED_BINDINGS.kind ||
        this.#namespaces.includes(namespace ?? "")
      );
    });
    return new Map(watched.map((object) => [objectKey(object), object]));
  }
}
