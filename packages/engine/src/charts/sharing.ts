import { ChartError } from "@fleetward/shared/charts/tools";
import { MIB } from "@fleetward/shared/manifests/limits";
import type { ChartContents, ChartService, RenderRequest } from "./service.ts";

const MAX_HELD_BYTES = 512 * MIB;

/**
 * Makes a new rendering share the objects that it has in common with the Chart's last one, such as its CRDs. Throws if
 * the Chart's renderings would take too much memory even so.
 */
export function sharingWith(
  { renderings }: ChartService,
  request: RenderRequest,
  contents: ChartContents,
): ChartContents {
  const others = [...renderings.entries()].flatMap(([, { question, answer }]) =>
    question.manifest.key === request.manifest.key ? (answer?.value ?? []) : [],
  );
  let { bytes } = contents.size;
  for (const [key, manifest] of contents.manifests) {
    const same = others.at(-1)?.manifests.get(key);
    if (same?.digest !== manifest.digest) continue;
    contents.manifests.set(key, same);
    bytes -= manifest.json.length;
  }
  if (others.reduce((sum, { size }) => sum + size.bytes, bytes) > MAX_HELD_BYTES)
    throw new ChartError(
      `its objects that differ by member take more than the limit of ${MAX_HELD_BYTES / MIB} MiB; use a Chart for each part of the fleet`,
    );
  const referrers = contents.referrers.map((one) => contents.manifests.get(one.key) ?? one);
  return { ...contents, referrers, size: { ...contents.size, bytes } };
}
