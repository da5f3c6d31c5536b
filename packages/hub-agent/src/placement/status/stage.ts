import { moveEvents } from "@fleetward/engine/schedule/move-notes";
import type { MemberDigests } from "@fleetward/engine/select/inputs";
import {
  deservesEvent,
  isProgressNote,
  REDIAL_MS,
  redialEnds,
} from "@fleetward/engine/status/placement-rules";
import {
  deletedPart,
  failingPart,
  inheritedPart,
  placementPart,
} from "@fleetward/engine/status/placement-status";
import { removalStanding, standingOf, type PlacementStanding } from "@fleetward/engine/status/standing";
import { isReachable } from "@fleetward/engine/status/up-to-date";
import { conditionHolds } from "@fleetward/shared/api/conditions";
import { matchesMember } from "@fleetward/shared/api/matching";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CONDITION } from "@fleetward/shared/api/names";
import type { Placement, PlacementStatus } from "@fleetward/shared/api/placement";
import { writeStatus, type StatusPart } from "@fleetward/shared/api/status-writer";
import { Backlog, type Takeover } from "@fleetward/shared/api/takeover";
import type { EventRecorder } from "@fleetward/shared/api/events";
import { sameJson } from "@fleetward/shared/data/json";
import { nameKey } from "@fleetward/shared/kube/resource";
import { reads } from "@fleetward/shared/runtime/controller";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { ProgressNotes } from "@fleetward/shared/runtime/progress-notes";
import { GAP_MS, statusController } from "@fleetward/shared/runtime/status-controller";
import type { Change, WritableTable } from "@fleetward/shared/runtime/table";
import { showsInStatus, specChanged } from "../../tables/changes.ts";
import type { Reads, Settings } from "../../tables/reads.ts";
import { recordApprovals } from "./approvals.ts";
import { reportOnOverrides } from "./overrides.ts";
import { mayRest, Rests } from "./rests.ts";
import { placementView, type ViewReads } from "./view.ts";

/** After a change to its sources, a placement waits for members to report, so that it goes from Ready to Ready. */
const DELAY_MS = { result: 50, source: 600 };

/** Writes the status of placements, from their bindings' status and the other stages' tables, and that of Overrides. */
export function startStatus(
  ports: Ports,
  tables: ViewReads & Reads<"targets">,
  { events, standings }: { events: EventRecorder; standings: WritableTable<PlacementStanding> },
  settings: Settings & { takeover: Takeover },
): void {
  const { clock } = ports;
  const { placements, members, bindings, selections } = tables;
  const { takeover } = settings;
  const handoverEnds = takeover.handedOver ? clock.now() + REDIAL_MS.handover : 0;
  const keys = new Set([...placements.keys(), ...bindings.placements()]);
  const backlog = new Backlog(keys, () => takeover.caughtUp("placements"));
  const progress = new ProgressNotes(clock);
  const rests = new Rests(clock);
  const memberDigests: MemberDigests = new WeakMap();
  const afterResult = (key: string): number => bindings.gatherMs(key, DELAY_MS.result);
  const afterSource = (key: string): number => bindings.gatherMs(key, DELAY_MS.source);
  const reaches = (member: string): boolean => isReachable(members.get(member));
  const named = (key: string): string => key;
  const queue = statusController(ports, {
    name: "placement_status",
    inputs: [
      reads(placements, ({ key }) => key, afterSource),
      reads(placements, mayBeInCycle, afterSource),
      reads(selections, named, afterSource),
      reads(tables.overrides, named, afterSource),
      reads(tables.omissions, named, afterSource),
      reads(tables.schedules, named, afterSource),
      reads(tables.revisions, named, afterSource),
      reads(selections.failures, named, afterResult),
      reads(tables.rollouts, named, afterResult),
      reads(tables.reports, named, afterResult),
      reads(bindings, ({ placement }) => placement, afterResult),
      reads(members, (change) => showsInStatus(change) && bindings.placementsOn(change.key), afterResult),
      reads(members.declared, (change) => specChanged(change) && matching(change), afterSource),
    ],
    write,
    gapMs: (key) => bindings.gatherMs(key, GAP_MS),
  });
  for (const key of keys) queue.addAfter(key, afterSource(key));
  reportOnOverrides(ports, tables);
  recordApprovals(ports, tables, events);

  /** The placements for which a change to another's `dependsOn` may have closed or opened a cycle. */
  function mayBeInCycle({ before, after }: Change<Placement>): string[] | undefined {
    if (sameJson(before?.spec.dependsOn, after?.spec.dependsOn)) return undefined;
    const { namespace } = (after ?? before)?.metadata ?? {};
    return placements.keys().filter((key) => {
      const other = placements.get(key);
      return other?.spec.dependsOn && other.metadata.namespace === namespace;
    });
  }

  function matching({ before, after }: Change<MemberCluster>): string[] {
    return placements.keys().filter((key) => {
      const clusters = placements.get(key)?.spec.clusters;
      return [before, after].some((one) => one && clusters && matchesMember(clusters, one.metadata));
    });
  }

  async function write(key: string): Promise<boolean> {
    const [placement, restMs] = [placements.get(key), rests.leftMs(key)];
    if (placement && isPatient(key, placement) && putOff(key, clock.now() + restMs)) return false;
    const deleted = placement && deletedPart(placement);
    if (deleted) return store(placement, deleted);
    if (!placement) for (const pace of [progress, rests]) pace.forget(key);
    if (!placement) standings.set(key, removalStanding(bindings.of(key), reaches));
    if (placement && selections.isFailing(key)) return writeUnjudged(placement, failingPart(placement));
    const view = placement && placementView(tables, settings, placement, memberDigests);
    if (!placement || !view) return dropInheritedReady(key, placement);
    if (view.isPreparing) queue.addAfter(key, afterSource(key));
    const part = placementPart(view);
    const ready = part.findings.find(({ type }) => type === CONDITION.ready);
    if (putOff(key, redialEnds(placement, ready, view.bindings, handoverEnds))) return false;
    if (!ready?.holds && isPatient(key, placement)) rests.begin(key, view.bindings.length);
    if (
      isProgressNote(placement, ready) &&
      !backlog.has(key) &&
      putOff(key, clock.now() + progress.waitMs(key))
    )
      return false;
    const wrote = await store(placement, part);
    if (ready && deservesEvent(placement, ready))
      events.record(placement, "Warning", ready.reason, ready.message);
    for (const { type, reason, message } of moveEvents(placement.status?.moves, view.moves))
      events.record(placement, type, reason, message);
    return wrote;
  }

  function isPatient(key: string, placement: Placement): boolean {
    return !backlog.has(key) && mayRest(placement, tables.schedules.hasHeldMove(key));
  }

  /** Comes back to a placement at the given time. Gives false if that has passed. */
  function putOff(key: string, until: number): boolean {
    const waitMs = until - clock.now();
    if (waitMs > 0) queue.addAfter(key, waitMs);
    return waitMs > 0;
  }

  /** A placement that cannot be judged yet must not keep an earlier leader's Ready. */
  async function dropInheritedReady(key: string, placement: Placement | undefined): Promise<boolean> {
    if (!backlog.has(key)) return false;
    if (placement && conditionHolds(placement, CONDITION.ready))
      return !putOff(key, handoverEnds) && writeUnjudged(placement, inheritedPart(placement));
    backlog.done(key);
    return false;
  }

  function writeUnjudged(placement: Placement, part: StatusPart<PlacementStatus>): Promise<boolean> {
    // The rest of the status still describes the generation that it did.
    const metadata = { ...placement.metadata, generation: placement.status?.observedGeneration };
    return store({ ...placement, metadata }, part);
  }

  function store(placement: Placement, part: StatusPart<PlacementStatus>): Promise<boolean> {
    const key = nameKey(placement.metadata);
    progress.forget(key);
    standings.set(key, standingOf(placement, part));
    return backlog.writing(key, writeStatus(ports, placements.cacheOf(key), placement, part));
  }
}
