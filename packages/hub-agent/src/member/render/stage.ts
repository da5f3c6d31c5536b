import { knownTo } from "@fleetward/engine/charts/member-view";
import { Quota } from "@fleetward/engine/render/growth";
import { overLimit } from "@fleetward/engine/render/overrides/holds";
import { renderInputsFor } from "@fleetward/engine/render/rendering";
import { SharedTargets } from "@fleetward/engine/render/shared-targets";
import type { Target } from "@fleetward/engine/render/target";
import { contentOf, valuesIn } from "@fleetward/engine/rollout/value-log";
import type { ManifestSet } from "@fleetward/engine/objects/manifest-set";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { policyOf, type Policy } from "@fleetward/shared/api/policy";
import { isDivided } from "@fleetward/shared/api/replicas";
import { Index } from "@fleetward/shared/data/index";
import { sameJson } from "@fleetward/shared/data/json";
import { withFleetRules } from "@fleetward/shared/kinds/fleet-rules";
import { controller, reads } from "@fleetward/shared/runtime/controller";
import type { Runtime } from "@fleetward/shared/runtime/ports";
import type { Steps } from "@fleetward/shared/runtime/slices";
import type { Change } from "@fleetward/shared/runtime/table";
import { apisChanged, specChanged } from "../../tables/changes.ts";
import type { Reads, Settings } from "../../tables/reads.ts";
import { NOT_CURRENT, type TargetTable } from "../../tables/targets.ts";

/** Gathers the renderings that finish close together into one notice. */
const FINISHED_GATHER_MS = 100;

type RenderReads = Reads<"selections" | "omissions" | "revisions" | "records" | "charts"> & Settings;

/** What one placement's targets are made from. */
interface Sources {
  live: ManifestSet;
  /** What the live objects' charts read of a member, when its inputs were worked out. */
  chartsRead: string;
  policy: Policy;
  /** By source: the live objects, or a revision's. */
  shared: Map<ManifestSet, SharedTargets>;
  quota: Quota;
  onFinished: () => void;
}

/**
 * Keeps a target for every binding. An edit to an object does not come through here: a target follows its source by
 * itself. Start this after `select`, which has to hear of a change first, so that an omission is known before rendering.
 */
export function startRender(
  ports: Runtime,
  tables: RenderReads,
  { targets }: { targets: TargetTable },
): void {
  const { placements, bindings, members, selections, overrides, omissions, revisions, records } = tables;
  const sourcesOf = new Map<string, Sources>();
  /** By placement: the members whose row is not current. */
  const due = new Index<string>();

  function invalidate(key: string, member: string): void {
    const isBound = bindings.get(key, member) !== undefined;
    due.set(key, member, isBound);
    targets.set(key, member, isBound ? NOT_CURRENT : undefined);
    if (!isBound) release(key, member);
  }

  function invalidateAll(key: string): string {
    for (const { spec } of bindings.of(key)) invalidate(key, spec.member);
    return key;
  }

  function followSelection(key: string): string | undefined {
    const [placement, selection, before] = [placements.get(key), selections.current(key), sourcesOf.get(key)];
    if (!placement || placement.metadata.deletionTimestamp) sourcesOf.delete(key);
    else {
      const policy = withFleetRules(policyOf(placement.spec), tables.healthRules);
      if (!selection) return undefined;
      const live = selection.manifests;
      const chartsRead = live.charts.size > 0 ? `view ${knownTo(live).join()}` : "";
      if (before?.live === live && sameJson(before.policy, policy)) {
        if (before.chartsRead === chartsRead) return undefined;
        before.chartsRead = chartsRead;
        return invalidateAll(key);
      }
      const onFinished = before?.onFinished ?? ((): void => queue.addAfter(key, FINISHED_GATHER_MS));
      const quota = new Quota(ports.clock, tables.scalableKinds, tables.charts);
      sourcesOf.set(key, { live, chartsRead, policy, shared: new Map(), quota, onFinished });
    }
    before?.shared.forEach((shared) => shared.close());
    return invalidateAll(key);
  }

  function release(key: string, member: string, except?: ManifestSet): void {
    const bySource = sourcesOf.get(key)?.shared;
    for (const [source, shared] of bySource ?? []) {
      if (source !== except) shared.release(member);
      if (shared.unused) bySource?.delete(source);
    }
  }

  function render(key: string, name: string): Target | undefined {
    const [placement, sources] = [placements.get(key), sourcesOf.get(key)];
    const [binding, member] = [bindings.get(key, name), members.get(name)];
    if (!sources || !binding || binding.spec.withdraw || !member) return undefined;
    const isStaged = placement?.spec.rollout !== undefined;
    const [pin, record] = [isStaged ? binding.spec.revision : undefined, records.peek(key)];
    // While the record is damaged, the member's present values may not have passed the gates.
    const revision = pin && (record || !records.has(key)) ? revisions.get(key, contentOf(pin)) : undefined;
    if ((isStaged && !revision) || overLimit(placement, overrides.of(key))) return undefined;
    const source = revision?.manifests ?? sources.live;
    const basis = { source, policy: sources.policy, salt: tables.salt, revisionCreated: revision?.created };
    const shared = sources.shared.get(source) ?? new SharedTargets(basis, sources.quota);
    sources.shared.set(source, shared);
    const divided = revision?.divided || isDivided(placement?.spec ?? {});
    const renderInputs = renderInputsFor(overrides.of(key), member, tables.ownCluster, {
      shares: divided ? (binding.spec.shares ?? []) : undefined,
      omissions: omissions.of(key),
      pinned: revision?.overrides,
      source,
      values: pin ? valuesIn(record, name, pin) : undefined,
    });
    const target = shared.assign(name, renderInputs);
    target.manifests.whenWhole.add(sources.onFinished);
    return target;
  }

  function renderRow(key: string, member: string): void {
    const target = render(key, member);
    release(key, member, target?.source);
    due.set(key, member, false);
    targets.set(key, member, target);
  }

  /** A change to one binding or member is rendered at once, so that a removal sees what the binding now claims. */
  function renderNow(key: string, member: string): string {
    invalidate(key, member);
    try {
      if (due.get(key).has(member)) renderRow(key, member);
    } catch {
      // The row is still due, so `renderDue` tries again and reports the fault.
    }
    return key;
  }

  function renderMember(change: Change<MemberCluster>): string[] {
    const member = change.key;
    const hasCharts = (key: string): boolean =>
      [...(sourcesOf.get(key)?.shared.keys() ?? [])].some(({ charts }) => charts.size > 0);
    const bearsOn = specChanged(change) ? (): boolean => true : apisChanged(change) && hasCharts;
    return bearsOn
      ? [...bindings.placementsOn(member)].filter(bearsOn).map((key) => renderNow(key, member))
      : [];
  }

  /** A row that fails stays not current until the retry, and holds up no other. */
  function* renderDue(key: string): Steps {
    const errors: unknown[] = [];
    for (const member of due.get(key)) {
      if (ports.signal.aborted) return;
      try {
        renderRow(key, member);
      } catch (error) {
        errors.push(error);
      }
      yield;
    }
    targets.notify(key);
    if (errors.length > 0) throw errors[0];
  }

  const queue = controller(ports, {
    name: "rendering",
    task: "work out what to send",
    inputs: [
      reads(placements, (change) => specChanged(change) && invalidateAll(change.key)),
      reads(bindings, (change) => specChanged(change) && renderNow(change.placement, change.member)),
      reads(members, renderMember),
      reads(selections, followSelection),
      reads(overrides, invalidateAll),
      reads(omissions, invalidateAll),
      reads(revisions, invalidateAll),
      reads(records.values, invalidateAll),
    ],
    // The slicer shares the thread, so a placement with many members delays no other.
    concurrency: Infinity,
    reconcile: (key) => ports.clock.slicer.run(renderDue(key)),
  });
  for (const key of new Set([...placements.keys(), ...bindings.placements()]))
    queue.add(followSelection(key) ?? invalidateAll(key));
}
