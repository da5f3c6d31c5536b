// What a stage may read. It names the other stages' tables that it needs, and sees only their reading methods.
import type { ChartService } from "@fleetward/engine/charts/service";
import type { PlacementStanding } from "@fleetward/engine/status/standing";
import { memberHealth, type MemberHealth } from "@fleetward/engine/status/up-to-date";
import type { HealthRule } from "@fleetward/shared/api/health-rule";
import { placementKeyOf, type ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { ShareBasis } from "@fleetward/shared/api/share-basis";
import type { LiveCatalog } from "@fleetward/shared/runtime/live-catalog";
import type { Notices, Table } from "@fleetward/shared/runtime/table";
import type { Bindings } from "./bindings.ts";
import type { Confirmations } from "./confirmations.ts";
import type { DeliveryTable, Review } from "./deliveries.ts";
import type { ScalableKinds } from "./hub-kinds.ts";
import type { Links } from "./links.ts";
import type { Members } from "./members.ts";
import type { OmissionTable, WithheldApproval } from "./omissions.ts";
import { Overrides } from "./overrides.ts";
import type { Placements } from "./placements.ts";
import type { WritableReports } from "./reports.ts";
import type { RevisionTable } from "./revisions.ts";
import type { RecordTable } from "./rollout-records.ts";
import type { RolloutTable } from "./rollouts.ts";
import type { WritableSchedules } from "./schedules.ts";
import type { SelectionTable } from "./selections.ts";
import type { TargetTable } from "./targets.ts";

/** The tables that follow the hub's API server. Every stage has them. */
export interface Watched {
  placements: Placements;
  bindings: Bindings;
  members: Members;
  overrides: Overrides;
  scalableKinds: ScalableKinds;
  catalog: LiveCatalog;
}

/**
 * Members' weights and fixed replica counts, as their revisions give them. It is a view of what `rollout` writes, and
 * names a placement when `of` may have another answer, other than by a change to the placement, a member or a binding.
 */
export interface ShareBases extends Notices<string> {
  /** By member. One without an entry goes by the live Overrides. Undefined while a revision or the record is not known. */
  of(placement: string, members: readonly string[]): Map<string, ShareBasis> | undefined;
}

type View<Writable extends Notices<unknown>, Name extends keyof Writable> = Pick<Writable, Name | "onChange">;

interface Written {
  selections: View<
    SelectionTable,
    "failures" | "current" | "peek" | "isFailing" | "unsettled" | "catchingUp" | "watches"
  >;
  omissions: View<OmissionTable, "of" | "lost" | "holds" | "freezes" | "problems">;
  schedules: View<
    WritableSchedules,
    "isDue" | "hasHeldMove" | "undecided" | "failure" | "picks" | "orphans"
  > & {
    unmarked: Table<ResourceBinding["metadata"]>;
  };
  revisions: View<RevisionTable, "get" | "isRead" | "current" | "problems">;
  records: View<RecordTable, "values" | "has" | "peek">;
  rollouts: View<RolloutTable, "isClearing" | "report">;
  shareBases: ShareBases;
  targets: View<TargetTable, "rows" | "for" | "isFinished" | "lacksRules">;
  deliveries: View<DeliveryTable, "reviewsDue" | "get">;
  confirmations: View<Confirmations, "has">;
  /** By binding id: the UID of a binding whose member has confirmed its withdrawal. Written by `deliver`. */
  withdrawn: Table<string>;
  /** By member: the placements that it said it runs when it last connected. Written by `deliver`. */
  memberPlacements: Table<readonly string[]>;
  withheldApprovals: Notices<WithheldApproval>;
  reviews: Notices<Review>;
  reports: View<WritableReports, "isWritten">;
  /** By placement: what its status was last found to be. Written by `status`. */
  standings: Table<PlacementStanding>;
  links: Links;
  /** Readers put questions to it, and `charts` answers them. */
  charts: ChartService;
}

export type Reads<Name extends keyof Written = never> = Watched & Pick<Written, Name>;

/** What stays the same while a replica leads. */
export interface Settings {
  /** The hub agent's namespace. */
  namespace: string;
  salt: string;
  /** The id of the hub's own cluster. */
  ownCluster: string;
  /** The rules for the whole fleet. */
  healthRules: readonly HealthRule[];
}

export function healthOf(tables: Reads<"targets" | "confirmations">, binding: ResourceBinding): MemberHealth {
  const [key, { member }] = [placementKeyOf(binding), binding.spec];
  return memberHealth({
    binding,
    member: tables.members.get(member),
    target: tables.targets.for(binding),
    reportedHealthy: tables.confirmations.has(key, member),
    lacksRules: tables.targets.lacksRules(key),
  });
}
