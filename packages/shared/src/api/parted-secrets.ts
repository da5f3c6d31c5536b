import { MANAGER } from "./names.ts";
import type { KubeClient } from "../kube/client.ts";
import { SECRETS, secretValue, type ObjectName } from "../kube/resource.ts";

/** A Secret holds up to 1 MiB. */
export const PART_BYTES = 900 << 10;

/** Bytes that are cut into the Secrets `NAME-0`, `NAME-1` and so on. Undefined if one is missing. */
export async function readParts(
  kube: KubeClient,
  { name, namespace }: ObjectName,
): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  for (let parts = 1; chunks.length < parts;) {
    const secret = await kube.get(SECRETS, { name: `${name}-${chunks.length}`, namespace });
    if (!secret) return undefined;
    parts = Number(secretValue(secret, "parts"));
    chunks.push(Buffer.from(secret.data?.chunk ?? "", "base64"));
  }
  return Buffer.concat(chunks);
}

/** Part 0 is written last, so that it stands for the whole. */
export async function writeParts(
  kube: KubeClient,
  metadata: ObjectName & { labels: Record<string, string> },
  bytes: Buffer,
): Promise<void> {
  const parts = Math.ceil(bytes.length / PART_BYTES);
  for (let part = parts - 1; part >= 0; part--) {
    const chunk = bytes.toString("base64", part * PART_BYTES, (part + 1) * PART_BYTES);
    const data = { parts: btoa(String(parts)), chunk };
    const body = { metadata: { ...metadata, name: `${metadata.name}-${part}` }, immutable: true, data };
    await kube.apply(SECRETS, body, { manager: MANAGER.hub });
  }
}
