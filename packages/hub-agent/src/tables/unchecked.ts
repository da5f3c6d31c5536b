import { HUB_GUARD, LABEL, MANAGER, RIGHTS_GUARD } from "@fleetward/shared/api/names";
import { PLACEMENTS } from "@fleetward/shared/api/placement";
import { unless } from "@fleetward/shared/kube/api-error";
import {
  CONFIG_MAPS,
  encodeSecretData,
  POLICIES,
  SECRETS,
  type KubeObject,
} from "@fleetward/shared/kube/resource";
import { WatchCache } from "@fleetward/shared/runtime/watch-cache";
import { controller, reads } from "@fleetward/shared/runtime/controller";
import type { Kube, Ports } from "@fleetward/shared/runtime/ports";
import type { Placements } from "./placements.ts";
import { sendsSecrets } from "@fleetward/engine/select/query";
import {
  envelopeDigest,
  placementDigest,
  UNCHECKED_SECRET,
  uncheckedIn,
} from "@fleetward/engine/select/unchecked";

const ENVELOPES = { labelSelector: `${LABEL.envelope}=true` };

/**
 * What a hub holds from before its guards on rights was never checked, yet must go on running. So the envelopes, and
 * the Placements that send packs' Secrets without saying so, are recorded once, before those guards are installed.
 */
export async function recordUnchecked(kube: Kube, namespace: string): Promise<void> {
  const [ranBefore, ...guarded] = await Promise.all(
    [HUB_GUARD, ...Object.values(RIGHTS_GUARD)].map((name) => kube.get(POLICIES, { name })),
  );
  if (!ranBefore || guarded.some(Boolean)) return;
  const digests = (await kube.list(PLACEMENTS)).filter((one) => !sendsSecrets(one)).map(placementDigest);
  for (const resource of [CONFIG_MAPS, SECRETS]) {
    for await (const { items } of kube.pages(resource, ENVELOPES)) digests.push(...items.map(envelopeDigest));
  }
  const metadata = { name: UNCHECKED_SECRET, namespace, labels: { [LABEL.generated]: "true" } };
  const data = encodeSecretData({ digests: digests.join() });
  await unless([409], kube.create(SECRETS, { metadata, data }, { manager: MANAGER.hub }));
}

/**
 * The table of the recorded digests, written by its own watches. They drop the digest of what is edited or deleted, so
 * that nobody can skip the guards by writing a copy of it.
 */
export async function keepUnchecked(
  ports: Ports,
  namespace: string,
  placements: Placements,
): Promise<ReadonlySet<string>> {
  const { kube, clock, log, signal } = ports;
  const digests = uncheckedIn(await kube.get(SECRETS, { name: UNCHECKED_SECRET, namespace }));
  if (digests.size === 0) return digests;
  const drop = (...[before, after]: unknown[]): string | false =>
    before !== after && digests.delete(String(before)) && UNCHECKED_SECRET;
  function keep(envelope: KubeObject): KubeObject {
    const { apiVersion, kind, metadata } = envelope;
    return { apiVersion, kind, metadata: { ...metadata, annotations: {} }, digest: envelopeDigest(envelope) };
  }
  const envelopes = [CONFIG_MAPS, SECRETS].map(
    (resource) => new WatchCache(kube, resource, { ...ENVELOPES, clock, log, signal, keep }),
  );
  controller(ports, {
    name: "unchecked",
    task: `update the Secret ${UNCHECKED_SECRET}`,
    inputs: [
      ...envelopes.map((cache) => reads(cache, ({ before, after }) => drop(before?.digest, after?.digest))),
      reads(placements, ({ before, after }) =>
        drop(...[before, after].map((one) => one && placementDigest(one))),
      ),
    ],
    reconcile: async (name) => {
      const stored = await kube.get(SECRETS, { name, namespace });
      if (!stored) return;
      // With the version, a request that arrives late cannot put back what the next leader has dropped.
      const metadata = { resourceVersion: stored.metadata.resourceVersion };
      const data = encodeSecretData({ digests: [...digests].join() });
      await kube.patch(SECRETS, { name, namespace }, { metadata, data }, { manager: MANAGER.hub });
    },
  });
  return digests;
}
