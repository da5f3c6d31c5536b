import { ANNOTATION, HUB_GUARD, LABEL, MANAGER, RIGHTS_GUARD } from "@fleetward/shared/api/names";
import { digestJson } from "@fleetward/shared/data/digest";
import { unless } from "@fleetward/shared/kube/api-error";
import type { KubeClient } from "@fleetward/shared/kube/client";
import { objectKey } from "@fleetward/shared/kube/object-key";
import {
  CONFIG_MAPS,
  encodeSecretData,
  POLICIES,
  SECRETS,
  secretValue,
  type KubeObject,
} from "@fleetward/shared/kube/resource";

/** A Secret, since a digest of a Secret envelope lets its reader test guesses. */
const RECORD = "fleetward-hub-earlier-envelopes";

/** Covers all that decides an envelope's contents, and nothing that a restore from a backup changes. */
export function envelopeDigest(envelope: KubeObject): string {
  const { annotations = {} } = envelope.metadata;
  const pack = [ANNOTATION.packParts, ANNOTATION.packHead, ANNOTATION.packDigest];
  const { data = {}, binaryData = {} } = envelope;
  return digestJson([objectKey(envelope), data, binaryData, pack.map((name) => annotations[name] ?? null)]);
}

/**
 * The envelopes of a hub that ran without the guard on them have no marks, yet what they placed must go on running.
 * So they are recorded once, before that guard is installed, and each keeps its reach until it is edited.
 */
export async function recordEarlierEnvelopes(client: KubeClient, namespace: string): Promise<void> {
  const [ranBefore, ...guarded] = await Promise.all(
    [HUB_GUARD, ...Object.values(RIGHTS_GUARD)].map((name) => client.get(POLICIES, { name })),
  );
  if (!ranBefore || guarded.some(Boolean)) return;
  const digests: string[] = [];
  for (const resource of [CONFIG_MAPS, SECRETS]) {
    for await (const { items } of client.pages(resource, { labelSelector: `${LABEL.envelope}=true` }))
      digests.push(...items.map(envelopeDigest));
  }
  const metadata = { name: RECORD, namespace, labels: { [LABEL.generated]: "true" } };
  const data = encodeSecretData({ digests: digests.join() });
  await unless([409], client.create(SECRETS, { metadata, data }, { manager: MANAGER.hub }));
}

export async function readEarlierEnvelopes(client: KubeClient, namespace: string): Promise<Set<string>> {
  const record = await client.get(SECRETS, { name: RECORD, namespace });
  return new Set(secretValue(record, "digests")?.split(","));
}
