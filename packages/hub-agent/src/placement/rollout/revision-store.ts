import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { LABEL } from "@fleetward/shared/api/names";
import { digestText } from "@fleetward/shared/data/digest";
import { readParts, writeParts } from "@fleetward/shared/api/parted-secrets";
import { SECRETS } from "@fleetward/shared/kube/resource";
import type { Kube, Ports } from "@fleetward/shared/runtime/ports";
import { decodeRevision, encodeRevision, type Revision } from "@fleetward/engine/rollout/revision";

const PREFIX = "fleetward-revision";
const LABELS = { [LABEL.generated]: "true", [LABEL.component]: "revision" };

function ownerOf(placement: string): string {
  return digestText(placement).slice(0, 16);
}

/** Reads, once, which placements have parts of a revision stored. */
export async function findStored(kube: Kube, namespace: string): Promise<(placement: string) => boolean> {
  const labelSelector = `${LABEL.component}=revision`;
  const secrets = await kube.list(SECRETS, { namespace, labelSelector, metadataOnly: true });
  const owners = new Set(secrets.map(({ metadata }) => metadata.labels?.[LABEL.placement]));
  return (placement) => owners.has(ownerOf(placement));
}

/** Revisions as gzipped JSON, cut into Secrets in the hub agent's namespace. Part 0 is deleted first. */
export class RevisionStore {
  readonly #ports: Ports;
  readonly #namespace: string;

  constructor(ports: Ports, namespace: string) {
    this.#ports = ports;
    this.#namespace = namespace;
  }

  async read(placement: string, id: string): Promise<Revision | undefined> {
    const bytes = await readParts(this.#ports.kube, this.#name(placement, id));
    return bytes && this.#ports.clock.slicer.run(decodeRevision(id, await promisify(gunzip)(bytes)));
  }

  /** Replaces whatever parts an earlier attempt left. */
  async write(placement: string, revision: Revision): Promise<void> {
    const bytes = await promisify(gzip)(await this.#ports.clock.slicer.run(encodeRevision(revision)));
    const labels = { ...LABELS, [LABEL.placement]: ownerOf(placement) };
    await this.delete(placement, (id) => id === revision.id);
    await writeParts(this.#ports.kube, { ...this.#name(placement, revision.id), labels }, bytes);
  }

  async delete(placement: string, goes: (id: string) => boolean): Promise<void> {
    const [{ kube }, namespace] = [this.#ports, this.#namespace];
    const labelSelector = `${LABEL.component}=revision,${LABEL.placement}=${ownerOf(placement)}`;
    for (const { metadata } of await kube.list(SECRETS, { namespace, labelSelector, metadataOnly: true }))
      if (goes(metadata.name.split("-").at(-2) ?? ""))
        await kube.delete(SECRETS, metadata, { uid: metadata.uid });
  }

  #name(placement: string, id: string): { name: string; namespace: string } {
    return { name: `${PREFIX}-${ownerOf(placement)}-${id}`, namespace: this.#namespace };
  }
}
