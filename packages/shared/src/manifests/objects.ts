import { printable } from "../data/display.ts";
import { isRecord, type JsonRecord } from "../data/json.ts";
import { truncate } from "../errors.ts";
import { describeKey, objectKey } from "../kube/object-key.ts";
import type { KubeObject } from "../kube/resource.ts";
import { refusal, type Budget } from "./limits.ts";
import type { Document, Source } from "./source.ts";

/** An object, and where it was written. */
export interface Manifest {
  object: KubeObject;
  /** `FILE:LINE`, which is slow to work out. */
  where: () => string;
}

/** For a refusal. No API server has seen the kind or the name yet, so they may be of any length. */
export function describeManifest({ object }: Manifest): string {
  return printable(truncate(describeKey(objectKey(object)), 400));
}

const API_VERSION = /^([a-z\d][-a-z\d.]*\/)?[a-z\d][-a-z\d]*$/i;
const KIND = /^[a-z][-a-z\d]*$/i;
const NAMESPACE = /^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/;
/** What the API server asks of a name of any kind. */
const NAME = /^(?!\.\.?$)[^/%]+$/;

function fits(value: unknown, pattern: RegExp): boolean {
  return typeof value === "string" && pattern.test(value);
}

/** Templates leave empty fields behind, which mean the same as absent ones. */
function tidy(metadata: JsonRecord): void {
  for (const [field, value] of Object.entries(metadata)) if (value === null) delete metadata[field];
  if (metadata.namespace === "") delete metadata.namespace;
  for (const map of [metadata.labels, metadata.annotations].filter(isRecord))
    for (const [key, value] of Object.entries(map)) if (value === null) map[key] = "";
}

function problemOf({ apiVersion, kind, metadata }: JsonRecord): string | undefined {
  if (!fits(kind, KIND)) return "the object has no valid kind; add one, or leave out what is not a manifest";
  if (!fits(apiVersion, API_VERSION)) return "the object has no valid apiVersion; give one, such as apps/v1";
  if (!isRecord(metadata) || metadata.name === undefined || metadata.name === "")
    return "the object has no metadata.name; give it one, since generateName cannot be applied";
  if (!fits(metadata.name, NAME)) return "metadata.name must be text without / or %; quote or change it";
  if (metadata.namespace !== undefined && !fits(metadata.namespace, NAMESPACE))
    return "metadata.namespace must be text of up to 63 lower-case letters, digits and dashes; quote or change it";
  for (const field of ["labels", "annotations"]) {
    const map = metadata[field] ?? {};
    if (!isRecord(map) || Object.values(map).some((value) => typeof value !== "string"))
      return `metadata.${field} must be a map of text; put numbers and words such as true or yes in quotes`;
  }
  return undefined;
}

/** The objects of a document: none if it is empty, and the items if it is a List. */
export function manifestsOf(document: Document, source: Source, budget: Budget): Manifest[] {
  function visit(value: unknown, where: () => string): Manifest[] {
    if (!isRecord(value))
      throw refusal(
        where(),
        "this is not a Kubernetes object; write a map with apiVersion, kind and metadata",
      );
    const { apiVersion, kind, items, metadata } = value;
    if (typeof kind === "string" && (Array.isArray(items) || (items === null && kind.endsWith("List")))) {
      return (items ?? []).flatMap((item: unknown, index) => {
        const offset = document.offsets?.get(item);
        // The API server's own lists say their items' kind only once.
        const bare = isRecord(item) && !item.kind && !item.apiVersion && kind !== "List";
        return visit(bare ? { ...item, apiVersion, kind: kind.replace(/List$/, "") } : item, () =>
          offset === undefined ? `${where()}, item ${index + 1}` : source.at(offset),
        );
      });
    }
    budget.spend("objects", 1, where);
    if (isRecord(metadata)) tidy(metadata);
    const problem = problemOf(value);
    if (problem) throw refusal(where(), problem);
    return [{ object: value as KubeObject, where }];
  }
  const { value, offset } = document;
  return value === null ? [] : visit(value, () => source.at(offset));
}
