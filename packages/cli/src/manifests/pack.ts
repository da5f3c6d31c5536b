import { packManifests } from "@fleetward/shared/envelope/pack";
import type { Scope } from "@fleetward/shared/envelope/reach";
import { idleHook } from "@fleetward/shared/kinds/helm-hooks";
import { describeKey, objectKey } from "@fleetward/shared/kube/object-key";
import type { ObjectName } from "@fleetward/shared/kube/resource";
import { progress, serialiseObjects, type Format } from "../terminal/output.ts";
import { readPaths } from "./paths.ts";

export async function printPack(
  pack: ObjectName,
  paths: readonly string[],
  format: Format,
  scope: Scope | undefined,
): Promise<void> {
  const manifests = await readPaths(paths);
  const envelopes = packManifests(
    pack,
    manifests.filter(({ object }) => {
      const hook = idleHook(object);
      if (hook) progress(`left out ${describeKey(objectKey(object))}: it is a Helm hook for ${hook}`);
      return !hook;
    }),
    scope,
  );
  process.stdout.write(await serialiseObjects(envelopes, format));
}
