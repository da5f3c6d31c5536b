import { sameJson } from "../data/json.ts";
import { objectKey } from "../kube/object-key.ts";
import type { KubeObject } from "../kube/resource.ts";
import { atOnce, type Steps } from "../runtime/slices.ts";
import { jsonDocuments } from "./json-stream.ts";
import { Budget, MAX_OBJECT_MIB, MIB, refusal } from "./limits.ts";
import { describeManifest, manifestsOf, type Manifest } from "./objects.ts";
import { Source, type Document } from "./source.ts";
import { yamlDocuments } from "./yaml-stream.ts";

type Syntax = "yaml-or-json" | "json";

function* documentsOf(
  source: Source,
  budget: Budget,
  syntax: Syntax,
  { documents, rest }: { documents: Document[]; rest?: number },
): Generator<Document> {
  yield* documents;
  if (rest === undefined) return;
  // After two JSON values kubectl no longer considers that the input may be YAML.
  if (syntax === "json" || documents.length > 1)
    throw refusal(source.at(rest), "the value that starts here is not a valid JSON object; correct it");
  yield* yamlDocuments(source, documents.length === 0 ? 0 : rest, budget);
}

/** The objects in YAML or JSON, as kubectl reads them, each with its place. */
export function* locateInSteps(
  bytes: Uint8Array,
  name: string,
  budget: Budget,
  syntax: Syntax = "yaml-or-json",
): Steps<Manifest[]> {
  budget.spend("bytes", bytes.length, () => name);
  const source = new Source(bytes, name);
  const manifests: Manifest[] = [];
  yield;
  // A value is parsed in one step, and in a pack each is one object.
  const json = yield* jsonDocuments(source, budget, syntax === "json" ? MAX_OBJECT_MIB * MIB : Infinity);
  for (const document of documentsOf(source, budget, syntax, json)) {
    // A stray byte is harmless in a comment, but in a value it would reach every member as U+FFFD.
    if (source.lossy && JSON.stringify(document.value).includes("\uFFFD")) {
      const where = source.at(source.text.indexOf("\uFFFD", document.offset));
      throw refusal(where, "this is not UTF-8 text; save the file as UTF-8");
    }
    manifests.push(...manifestsOf(document, source, budget));
    yield;
  }
  return manifests;
}

export function locateManifests(...input: Parameters<typeof locateInSteps>): Manifest[] {
  return atOnce(locateInSteps(...input));
}

export function readManifests(bytes: Uint8Array, source: string): KubeObject[] {
  return locateManifests(bytes, source, new Budget()).map(({ object }) => object);
}

/**
 * Each object once. Copies that differ are refused, since only one of them could take effect. `namespace` is
 * the one that objects without any will get.
 */
export function* distinctInSteps(manifests: readonly Manifest[], namespace?: string): Steps<Manifest[]> {
  const placed = ({ object }: Manifest): KubeObject =>
    namespace ? { ...object, metadata: { namespace, ...object.metadata } } : object;
  const seen = new Map<string, Manifest>();
  for (const manifest of manifests) {
    const key = objectKey(placed(manifest));
    const first = seen.get(key);
    if (!first) seen.set(key, manifest);
    else if (!sameJson(placed(first), placed(manifest))) {
      const name = describeManifest(manifest);
      throw refusal(manifest.where(), `${name} differs from its copy at ${first.where()}; keep one`);
    }
    yield;
  }
  return [...seen.values()];
}

export function distinct(manifests: readonly Manifest[], namespace?: string): Manifest[] {
  return atOnce(distinctInSteps(manifests, namespace));
}
