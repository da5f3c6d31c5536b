import type { KubeClient } from "../kube/client.ts";
import { MEMBER_CLUSTERS, type JoinedMember, type MemberCluster } from "./member-cluster.ts";
import { LABEL } from "./names.ts";
import { DNS_LABEL } from "./schema.ts";

/** What a declared member waits for. */
export function howToJoin({ metadata: { name } }: MemberCluster): string {
  return DNS_LABEL.test(name)
    ? `${name} is declared and has not joined; \`fleetward token create --name ${name}\` makes its token`
    : `no cluster can join as ${name}; declare a name of up to 63 lower-case letters, digits and hyphens`;
}

/** Completes a sentence about a token that gives a label another value than the declaration does. */
export function labelConflict(
  labels: Record<string, string>,
  { metadata }: MemberCluster,
): string | undefined {
  const [key, declared] =
    Object.entries(metadata.labels ?? {}).find(
      ([name, value]) => Object.hasOwn(labels, name) && labels[name] !== value,
    ) ?? [];
  return (
    key && `has the label ${key}=${labels[key]}, but ${metadata.name} is declared with ${key}=${declared}`
  );
}

/**
 * Ends a cluster's membership. A member that was declared loses only what its join added: were it deleted, any token
 * for a pattern could take the name before Git put the declaration back, and would then be given its labels.
 */
export async function endMembership(kube: KubeClient, member: JoinedMember, manager: string): Promise<void> {
  const { metadata, spec } = member;
  if (!spec.declaration) {
    await kube.delete(MEMBER_CLUSTERS, metadata, { uid: metadata.uid });
    return;
  }
  const labels = [LABEL.generated, ...(spec.declaration.addedLabels ?? [])]
    .filter((key) => Object.hasOwn(metadata.labels ?? {}, key))
    .map((key) => `/metadata/labels/${key.replaceAll("/", "~1")}`);
  const patch = [
    // Another cluster may have joined under the name since it was read.
    { op: "test", path: "/spec/publicKey", value: spec.publicKey },
    { op: "replace", path: "/spec/declaration", value: {} },
    ...["/spec/clusterId", "/spec/publicKey", ...new Set(labels)].map((path) => ({ op: "remove", path })),
  ];
  await kube.patch(MEMBER_CLUSTERS, metadata, patch, { manager });
}
