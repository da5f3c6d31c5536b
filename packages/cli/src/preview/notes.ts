import { mergesNulls } from "@fleetward/engine/render/overrides/lost-nulls";
import { memberStandstill, placementStandstill } from "@fleetward/engine/standstill/standstill";
import type { Problem } from "@fleetward/shared/api/conditions";
import { describePlacement, type Placement } from "@fleetward/shared/api/placement";
import { describeKey, objectKey } from "@fleetward/shared/kube/object-key";
import { nameKey, type KubeObject } from "@fleetward/shared/kube/resource";
import { progress } from "../terminal/output.ts";
import { isOverride } from "./forecast.ts";
import type { Snapshot } from "./snapshot.ts";

const MAX_STANDSTILLS = 5;

export function problemWithReason({ reason, object, message }: Problem): string {
  return [reason, object, message].filter(Boolean).join(": ");
}

export function warnOfUnread({ unread, charts }: Snapshot): void {
  if (charts?.hasStandIns)
    progress("note: what charts generate, and what is worked out from it, is not what members get");
  if (unread.size === 0) return;
  progress(
    `warning: this leaves out what you may not read, or what did not answer: ${[...unread].sort().join(", ")}`,
  );
}

/** Names the proposed objects for which members may get something other than the diff shows. */
export function warnOfInexact({ readAs }: Snapshot, proposed: readonly KubeObject[]): void {
  for (const object of proposed) {
    const [name, version] = [describeKey(objectKey(object)), readAs.get(objectKey(object))];
    if (version)
      progress(
        `warning: ${name} is shown as ${object.apiVersion}, but is overridden and sent as ${version}; write it in that version for an exact diff`,
      );
    if (isOverride(object) && mergesNulls(object))
      progress(
        `warning: ${name} has a null in merge or values, so apply it with --server-side, or the entry will fail`,
      );
  }
}

/** Says where a change would wait. `live` is the placement as the hub has it, whose suspension an apply keeps. */
export function noteStandstills(
  { members, now }: Snapshot,
  key: string,
  live: Placement | undefined,
  changed: readonly string[],
): void {
  const own = placementStandstill(live);
  const standstills = own
    ? [own]
    : members.flatMap(
        (member) => (changed.includes(member.metadata.name) && memberStandstill(member, now, key)) || [],
      );
  const subject = `note: changes to ${describePlacement(key)} would wait`;
  for (const { message } of standstills.slice(0, MAX_STANDSTILLS)) progress(`${subject}, since ${message}`);
  if (standstills.length > MAX_STANDSTILLS)
    progress(
      `${subject} on ${standstills.length - MAX_STANDSTILLS} more members; see \`fleetward member list\``,
    );
}

export function noteRollout({ metadata, spec }: Placement): void {
  if (!spec.rollout) return;
  progress(
    `note: this is worked out from the hub's live objects. Members of ${describePlacement(nameKey(metadata))} get them in stages, and may run an earlier revision; see \`fleetward rollout status ${metadata.name}\``,
  );
}
