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

/** Whether an object's status has these fields and conditions. */
export function showsStatus<Status extends { conditions?: Condition[] }>(
  object: { status?: { conditions?: Condition[] } },
  { conditions = [], ...fields }: Status,
): boolean {
  return (
    Object.entries(fields).every(([name, value]) => sameJson(valueAt(object.status, name), value)) &&
    conditions.every((wanted) => sameJson(findCondition(object, wanted.type), wanted))
  );
}

/** Applies one manager's share of an object's status, unless the object shows it already. Gives whether it wrote. */
export async function writeStatus<Spec, Status extends { conditions?: Condition[] }>(
  { kube, clock }: Pick<Ports, "kube" | "clock">,
  cache: WatchCache<CustomObject<Spec, Status>>,
  object: CustomObject<Spec, Status>,
  { manager, fields, findings }: StatusPart<Status>,
  onlyVersion?: string,
): Promise<boolean> {
  const status = { ...fields, conditions: toConditions(findings, object, clock.now()) };
  if (showsStatus(object, status)) return false;
  cache.observe(await kube.applyStatus(cache.resource, object.metadata, status, manager, onlyVersion));
  return true;
}
