import type { Policy } from "@fleetward/shared/api/policy";
import { sameJson } from "@fleetward/shared/data/json";
import type { Sequence } from "@fleetward/shared/link/protocol";
import { policyToLink } from "@fleetward/shared/link/share";
import type { Clock } from "@fleetward/shared/runtime/clock";
import type { Manifest } from "@fleetward/engine/objects/manifest-set";

export interface Put {
  placement: string;
  /** The time that the member records with each object that is new to it. The link calls it `stamp`. */
  since: number;
  policy: Policy | undefined;
  digest: string | undefined;
  sequence?: Sequence | undefined;
  manifests: Manifest[];
}

function samePut(a: Put, b: Put): boolean {
  return (
    a.placement === b.placement &&
    a.since === b.since &&
    a.policy === b.policy &&
    a.digest === b.digest &&
    sameJson(a.sequence, b.sequence) &&
    a.manifests.length === b.manifests.length &&
    a.manifests.every((manifest, i) => manifest === b.manifests[i])
  );
}

/** A `put` message, assembled from the manifests' own text. */
function assemble({ placement, since, digest, sequence, manifests, policy }: Put): Buffer {
  const header = { type: "put", placement, stamp: since, digest, sequence, ...policyToLink(policy) };
  const objects = manifests.map(
    ({ digest, origin, json }) => `${JSON.stringify({ digest, origin }).slice(0, -1)},"manifest":${json}}`,
  );
  return Buffer.from(`${JSON.stringify(header).slice(0, -1)},"objects":[${objects.join(",")}]}`);
}

/** Gives a maker of `put` messages. One change goes to every member as the same bytes, which are built once. */
export function putFrames(clock: Clock): (put: Put) => Buffer {
  /** The last frame that began with a manifest, in this turn of the event loop. */
  const recent = new Map<Manifest, { put: Put; frame: Buffer }>();
  return (put) => {
    const [first] = put.manifests;
    const cached = first && recent.get(first);
    if (cached && samePut(cached.put, put)) return cached.frame;
    const frame = assemble(put);
    if (!first) return frame;
    if (recent.size === 0) clock.nextTurn(() => recent.clear());
    recent.set(first, { put, frame });
    return frame;
  };
}
