import type { EventRecorder } from "@fleetward/shared/api/events";
import {
  hasJoined,
  MEMBER_CLUSTERS,
  type JoinedMember,
  type MemberCluster,
} from "@fleetward/shared/api/member-cluster";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { WritableTable, Rows, type Table } from "@fleetward/shared/runtime/table";
import { WatchCache } from "@fleetward/shared/runtime/watch-cache";

/** By name, the members that have joined, so that no stage can take a declared one for part of the fleet. Written by their watch. */
export class Members extends Rows<JoinedMember> {
  /** Every MemberCluster. */
  readonly cache: WatchCache<MemberCluster>;
  /** Those that have not joined. */
  readonly declared: Table<MemberCluster>;

  constructor({ kube, clock, log, signal }: Ports) {
    super(log);
    const declared = new WritableTable<MemberCluster>(log);
    this.declared = declared;
    this.cache = new WatchCache(kube, MEMBER_CLUSTERS, { clock, log, signal });
    this.cache.onChange(({ key, after: record }) => {
      const [before, after] = [this.rows.get(key), hasJoined(record) ? record : undefined];
      if (after) this.rows.set(key, after);
      else this.rows.delete(key);
      declared.set(key, after ? undefined : record);
      if (before ?? after) this.notify({ key, before, after }, { key });
    });
  }
}

export interface MembershipTables {
  members: Members;
  events: EventRecorder;
}
