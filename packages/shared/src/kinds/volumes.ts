import { isRecord, stringAt } from "../data/json.ts";
import { kindKey } from "../kube/object-key.ts";
import { CRDS, nameKey, type KubeObject } from "../kube/resource.ts";

const VOLUME_KINDS = new Set(["PersistentVolumeClaim", "PersistentVolume"]);
const TEMPLATE_FIELDS = new Set(["volumeClaimTemplates", "volumeClaimTemplate"]);

/**
 * The claims and claim templates that hold an object's data, in words. Fields are found by name at any depth, because
 * custom kinds embed them under Kubernetes' own names. An ephemeral volume goes with its pod anyway, and does not count.
 */
export function claimsOf(object: KubeObject): string[] {
  const { kind, metadata } = object;
  const own = `${kind} ${nameKey(metadata)}`;
  if (object.apiVersion === "v1" && VOLUME_KINDS.has(kind)) return [own];
  if (kindKey(object) === kindKey(CRDS)) return [];
  const claims = new Set<string>();
  const pending: unknown[] = [object.spec];
  for (const value of pending) {
    if (!isRecord(value) && !Array.isArray(value)) continue;
    const name = stringAt(value, "persistentVolumeClaim", "claimName");
    if (name) claims.add(`PersistentVolumeClaim ${nameKey({ namespace: metadata.namespace, name })}`);
    for (const [field, inner] of Object.entries(value)) {
      if (TEMPLATE_FIELDS.has(field)) {
        for (const template of [inner].flat().filter(isRecord))
          claims.add(`claim template ${stringAt(template, "metadata", "name") ?? field} of ${own}`);
      } else if (field !== "ephemeral") pending.push(inner);
    }
  }
  return [...claims];
}
