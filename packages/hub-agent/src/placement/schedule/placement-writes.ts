// What the scheduler keeps on a placement itself.
import { pickedRecord } from "@fleetward/engine/schedule/input";
import { approverAnnotation, isRecorded } from "@fleetward/shared/api/approvals";
import { ANNOTATION, MANAGER } from "@fleetward/shared/api/names";
import { placementKind, type PlacementStatus } from "@fleetward/shared/api/placement";
import { sameJson } from "@fleetward/shared/data/json";
import { unless } from "@fleetward/shared/kube/api-error";
import { writeFenced } from "../../tables/fenced-write.ts";
import { AS_SCHEDULER, type HubApi } from "./binding-writes.ts";
import type { Decision } from "@fleetward/engine/schedule/decide";

/** Writes the picks where a backup keeps them. A restored record stands while some of its members are awaited. */
export async function recordPicks(hub: HubApi, { key, placement, picks }: Decision): Promise<void> {
  const [{ metadata }, record] = [placement, pickedRecord(placement, picks.picked)];
  if (picks.awaited.length > 0 || record === metadata.annotations?.[ANNOTATION.picked]) return;
  const patch = { metadata: { uid: metadata.uid, annotations: { [ANNOTATION.picked]: record ?? null } } };
  const write = hub.kube.patch(placementKind(key), metadata, patch, AS_SCHEDULER);
  hub.placements.cacheOf(key).observe(await unless([404, 409, 422], write));
}

/** Takes off the approval of a move that has begun or was called off, so that it cannot serve twice. */
export async function clearApproval(hub: HubApi, { key, placement, findings }: Decision): Promise<void> {
  const { annotations = {} } = placement.metadata;
  if (
    annotations[ANNOTATION.approvedMove] === undefined ||
    findings.approved ||
    !isRecorded(placement, "Move")
  )
    return;
  const patch = [ANNOTATION.approvedMove, approverAnnotation("Move")].flatMap((name) => {
    const [path, value] = [`/metadata/annotations/${name.replace("/", "~1")}`, annotations[name]];
    return value === undefined
      ? []
      : [
          { op: "test", path, value },
          { op: "remove", path },
        ];
  });
  // 422 is a failed test: the approval has changed, and its watch event brings another pass.
  await unless([404, 422], hub.kube.patch(placementKind(key), placement.metadata, patch, AS_SCHEDULER));
}

type SchedulerRecord = Pick<PlacementStatus, "lostMembers" | "rebinding" | "setbacks" | "returning">;

/** Changes what the scheduler keeps in a placement's status for the next leader. An empty list is dropped. */
export async function writeRecord(hub: HubApi, key: string, change: SchedulerRecord): Promise<void> {
  const [cache, placement] = [hub.placements.cacheOf(key), hub.placements.get(key)];
  if (!placement) return;
  const fieldsOf = ({
    lostMembers,
    rebinding,
    setbacks,
    returning,
  }: SchedulerRecord = {}): SchedulerRecord => ({
    ...(lostMembers?.length && { lostMembers }),
    ...(rebinding?.length && { rebinding }),
    ...(setbacks?.length && { setbacks }),
    ...(returning?.length && { returning }),
  });
  const fields = fieldsOf({ ...placement.status, ...change });
  if (sameJson(fields, fieldsOf(placement.status))) return;
  await writeFenced(hub.kube, cache, placement, ({ resourceVersion }) =>
    hub.kube.applyStatus(cache.resource, placement.metadata, fields, MANAGER.scheduler, resourceVersion),
  );
}
