import { ChartService } from "@fleetward/engine/charts/service";
import type { PlacementStanding } from "@fleetward/engine/status/standing";
import { EventRecorder } from "@fleetward/shared/api/events";
import type { HealthRule } from "@fleetward/shared/api/health-rule";
import type { Takeover } from "@fleetward/shared/api/takeover";
import type { ChartTools } from "@fleetward/shared/charts/tools";
import type { Exemptions } from "@fleetward/shared/guard/policy";
import { clusterId } from "@fleetward/shared/kube/cluster-facts";
import { LiveCatalog } from "@fleetward/shared/runtime/live-catalog";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { Notifier, WritableTable } from "@fleetward/shared/runtime/table";
import { Routes } from "./edge/gateway/routes.ts";
import { startGauges } from "./edge/gauges/stage.ts";
import { ensureIdentity, keepIdentity, type HubIdentity } from "./edge/identity/authority.ts";
import type { ServingOptions } from "./edge/identity/serving.ts";
import { keepHubGuards, keepOverrideGuard } from "./edge/leadership/guards.ts";
import { GRACE_MS, keepPresence } from "./edge/membership/presence.ts";
import { startProfiles } from "./edge/profiles/stage.ts";
import { startDeliver } from "./member/deliver/stage.ts";
import { startRemove } from "./member/remove/stage.ts";
import { startRender } from "./member/render/stage.ts";
import { startReport } from "./member/report/stage.ts";
import { startStandstill } from "./member/standstill/stage.ts";
import { startCharts } from "./placement/charts/stage.ts";
import { findStored } from "./placement/rollout/revision-store.ts";
import { startRollout } from "./placement/rollout/stage.ts";
import { startSchedule } from "./placement/schedule/stage.ts";
import { startSelect } from "./placement/select/stage.ts";
import { startStatus } from "./placement/status/stage.ts";
import { Bindings } from "./tables/bindings.ts";
import { Confirmations } from "./tables/confirmations.ts";
import { DeliveryTable, type Review } from "./tables/deliveries.ts";
import { ScalableKinds } from "./tables/hub-kinds.ts";
import { WritableLinks, type Links } from "./tables/links.ts";
import { Members } from "./tables/members.ts";
import { OmissionTable, type WithheldApproval } from "./tables/omissions.ts";
import { Overrides } from "./tables/overrides.ts";
import { Placements } from "./tables/placements.ts";
import { WritableReports } from "./tables/reports.ts";
import { RevisionTable } from "./tables/revisions.ts";
import { RecordTable } from "./tables/rollout-records.ts";
import { RolloutTable } from "./tables/rollouts.ts";
import { WritableSchedules } from "./tables/schedules.ts";
import { SelectionTable } from "./tables/selections.ts";
import { viewShareBases } from "./tables/share-bases.ts";
import { TargetTable } from "./tables/targets.ts";
import { keepUnchecked } from "./tables/unchecked.ts";

export interface LeaderOptions extends ServingOptions {
  exemptions: Exemptions;
  chartTools: ChartTools;
  /** Where charts may come from. */
  chartRepositories: readonly string[];
  /** The rules for the whole fleet. */
  healthRules: readonly HealthRule[];
  /** Where members are published as ClusterProfiles. Omitted: the agent's namespace. */
  profileNamespace?: string | undefined;
  /** How many placements, and how many members, the metrics may name. Omitted: none. */
  metricsNames?: number | undefined;
}

/** What the gateway and the inventory need of a leader. */
export interface Leader {
  identity: HubIdentity;
  routes: Routes;
  members: Members;
  links: Links;
  catalog: LiveCatalog;
}

/** Starts the leader's work from nothing. Aborting the signal closes the links, cuts every request short and drops all state. */
export async function startLeader(
  ports: Ports,
  options: LeaderOptions,
  { takeover, stepDown }: { takeover: Takeover; stepDown: () => void },
): Promise<Leader> {
  const { namespace, exemptions, healthRules, tenantKinds = [] } = options;
  const { kube, log, signal } = ports;
  const [catalog, ownCluster] = await Promise.all([LiveCatalog.start(ports), clusterId(kube)]);
  await keepHubGuards(ports, namespace, exemptions, catalog);
  const identity = await ensureIdentity(ports, namespace);
  keepIdentity(ports, namespace, identity, () => {
    log.warn("the hub's identity was replaced, as by a restore; starting over with it");
    stepDown();
  });

  // The tables that follow the hub's API server. No stage starts until they are whole, since absence would mislead it.
  const members = new Members(ports);
  const bindings = new Bindings(ports, namespace);
  const placements = new Placements(ports);
  const overrides = new Overrides(ports, placements);
  const scalableKinds = new ScalableKinds(ports);
  const records = new RecordTable(ports, namespace);
  const [hadRevisions, unchecked] = await Promise.all([
    findStored(kube, namespace),
    keepUnchecked(ports, namespace, placements),
    overrides.synced().then(() => keepOverrideGuard(ports, exemptions, overrides)),
    ...[members.cache, bindings.cache, placements, scalableKinds, records.cache].map(({ ready }) => ready),
  ]);
  signal.throwIfAborted();
  const watched = { placements, bindings, members, overrides, scalableKinds, catalog };

  // The tables that the stages and the gateway write.
  const selections = new SelectionTable(log, placements);
  const omissions = new OmissionTable(log, placements, overrides);
  const schedules = new WritableSchedules(ports, watched);
  const revisions = new RevisionTable(log, bindings, selections);
  const rollouts = new RolloutTable(ports, revisions);
  const shareBases = viewShareBases({ ...watched, records, revisions });
  const targets = new TargetTable(log, placements, healthRules);
  const deliveries = new DeliveryTable(log);
  const confirmations = new Confirmations(log);
  const withdrawn = new WritableTable<string>(log);
  const memberPlacements = new WritableTable<readonly string[]>(log);
  const withheldApprovals = new Notifier<WithheldApproval>(log);
  const reviews = new Notifier<Review>(log);
  const reports = new WritableReports(log);
  const standings = new WritableTable<PlacementStanding>(log);
  const links = new WritableLinks(log);
  const charts = new ChartService();
  const events = new EventRecorder(ports);

  // Each stage is given what it reads, then what it writes. They hear of a change in the order in which they start.
  const settings = { namespace, salt: identity.salt, ownCluster, healthRules };
  const startGraceMs = GRACE_MS.start;
  const rules = { hubNamespace: namespace, tenantKinds, unchecked };
  const selected = { ...watched, selections, omissions, charts };
  const heard = { confirmations, withdrawn, memberPlacements };

  // For each placement: charts, select, schedule, rollout.
  startCharts(ports, charts, {
    ...rules,
    salt: identity.salt,
    tools: options.chartTools,
    repositories: options.chartRepositories,
  });
  startSelect(ports, { ...watched, withheldApprovals, charts, rules }, { selections, omissions });
  const staged = { shareBases, revisions, rollouts, targets };
  startSchedule(ports, { ...selected, ...heard, ...staged, ...settings, startGraceMs }, { schedules });
  startRollout(
    ports,
    { ...selected, targets, deliveries, confirmations },
    { revisions, records, rollouts, events },
    { ...settings, hadRevisions },
  );

  // For each member: render, deliver, remove.
  startRender(ports, { ...selected, revisions, records, ...settings }, { targets });
  await startDeliver(
    ports,
    { ...selected, revisions, records, targets, links, reviews },
    { deliveries, ...heard, withheldApprovals },
  );
  startRemove(ports, { ...watched, selections, schedules, deliveries }, { reviews });

  // And back: report on each binding, then the status of its placement.
  startReport(ports, { ...watched, selections, schedules, deliveries }, { reports }, takeover);
  startStatus(
    ports,
    { ...selected, schedules, revisions, rollouts, targets, deliveries, confirmations, reports },
    { events, standings },
    { ...settings, takeover },
  );
  startStandstill(ports, watched);

  // The edge comes last, so that no member is heard before its readers listen.
  keepPresence(ports, { members, links, events }, takeover);
  startProfiles(ports, { members, events, catalog }, options.profileNamespace ?? namespace);
  startGauges(ports, { ...watched, standings, links }, options.metricsNames ?? 0);
  const routes = new Routes(ports, { members, links, events }, identity.id, namespace);
  return { identity, routes, members, links, catalog };
}
