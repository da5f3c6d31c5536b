import { sameJson, valueAt } from "../data/json.ts";
import type { WatchCache } from "../runtime/watch-cache.ts";
import type { Ports } from "../runtime/ports.ts";
import { findCondition, toConditions, type Condition, type Finding } from "./conditions.ts";
import type { CustomObject } from "./schema.ts";

/** One manager's share of a status. It names every field that the manager owns; undefined drops one. */
export interface StatusPart<Status> {
  manager: string;
  fields: Omit<Status, "conditions">;
  findings: Finding[];
}

/** Applies one manager's share of an object's status, unless the object shows it already. Gives whether it wrote. */
export async function writeStatus<Spec, Status extends { conditions?: Condition[] }>(
  { kube, clock }: Pick<Ports, "kube" | "clock">,
  cache: WatchCache<CustomObject<Spec, Status>>,
  object: CustomObject<Spec, Status>,
  { manager, fields, findings }: StatusPart<Status>,
  onlyVersion?: string,
): Promise<boolean> {
  const conditions = toConditions(findings, object, clock.now());
  const current =
    Object.entries(fields).every(([name, value]) => sameJson(valueAt(object.status, name), value)) &&
    conditions.every((wanted) => sameJson(findCondition(object, wanted.type), wanted));
  if (current) return false;
  cache.observe(
    await kube.applyStatus(cache.resource, object.metadata, { ...fields, conditions }, manager, onlyVersion),
  );
  return true;
}
