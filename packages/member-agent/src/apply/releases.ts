import type { ReleaseProgress } from "@fleetward/shared/api/release-progress";
import { sameJson } from "@fleetward/shared/data/json";
import { messageOf } from "@fleetward/shared/errors";
import { hasStatus } from "@fleetward/shared/kube/api-error";
import { describeKey } from "@fleetward/shared/kube/object-key";
import type { Runtime } from "@fleetward/shared/runtime/ports";
import { WorkQueue } from "@fleetward/shared/runtime/work-queue";
import {
  isRemoving,
  orderOf,
  releaseOf,
  type Assignment,
  type Binding,
  type Obstacle,
} from "../bindings/state.ts";
import { advance, DELETE_RETRY_MS, initialProgress, type Finding } from "../order/progress.ts";
import { presentDeclaration, situationOf } from "../order/situation.ts";
import type { Context } from "./context.ts";
import { survey } from "./survey.ts";

const GATHER_MS = 50;
const OBSTACLE_RETRY_MS = 5000;

function byRelease({ assignments }: Binding): Map<string, Assignment[]> {
  return Map.groupBy(assignments.values(), releaseOf);
}

function hasReleases({ turns }: Binding): boolean {
  return turns.progress.size > 0 || turns.obstacles.size > 0 || Boolean(turns.declared?.releases.size);
}

/** Moves each release with hooks on, and stores its progress. Hooks and objects act only on what has been stored. */
export function startReleases({ clock, log, signal }: Runtime, context: Context): void {
  const { store, live, records } = context;
  const queue = new WorkQueue({
    clock,
    signal,
    name: "releases",
    concurrency: 16,
    maxBackoffMs: 10_000,
    reconcile,
    onError: (placement, error) => log.warn({ placement }, `cannot move its hooks on: ${messageOf(error)}`),
  });
  const look = (binding: Binding): void => {
    if (hasReleases(binding)) queue.addAfter(binding.placement, GATHER_MS);
  };
  store.on("binding", look).on("releases", look);
  store.on("listed", () => store.bindings.forEach(look));

  /** The stored progress, if it is still of use: a release whose deletion has begun and is called off may have lost objects. */
  function storedProgress(binding: Binding, origin: string, all: Assignment[]): ReleaseProgress | undefined {
    const progress = binding.turns.progress.get(origin);
    const isBack = presentDeclaration(store, binding)?.releases.has(origin) && !all.every(isRemoving);
    return isBack && progress?.action === "Delete" && progress.step !== "Before" ? undefined : progress;
  }

  async function surveyNew(binding: Binding): Promise<Map<string, Finding>> {
    const findings = new Map<string, Finding>();
    const obstacles = new Map<string, Obstacle>();
    const releases = byRelease(binding);
    for (const origin of presentDeclaration(store, binding)?.releases.keys() ?? []) {
      const all = releases.get(origin) ?? [];
      if (storedProgress(binding, origin, all) || all.every(isRemoving)) continue;
      const found = await survey(
        context,
        all.filter((one) => !isRemoving(one)),
      );
      if (typeof found === "string") findings.set(origin, found);
      else obstacles.set(origin, found);
    }
    if (obstacles.size > 0) queue.addAfter(binding.placement, OBSTACLE_RETRY_MS);
    if (!sameJson([...obstacles], [...binding.turns.obstacles])) store.setTurns(binding, { obstacles });
    return findings;
  }

  /** Whether a release runs on without hooks. If they come back, even with the same revision, that is an upgrade. */
  function hasLostHooks(binding: Binding, origin: string, all: Assignment[]): boolean {
    const isUndeclared = presentDeclaration(store, binding)?.releases.has(origin) === false;
    return isUndeclared && all.every((one) => one.delivered && !one.hook && !isRemoving(one));
  }

  function plan(binding: Binding, findings: ReadonlyMap<string, Finding>): ReleaseProgress[] {
    const releases = byRelease(binding);
    const origins = new Set([...binding.turns.progress.keys(), ...findings.keys()]);
    return [...origins].sort().flatMap((origin) => {
      const [all, stored] = [releases.get(origin), binding.turns.progress.get(origin)];
      if (!all) return stored && live.hasKind(binding, "failing") ? stored : [];
      if (hasLostHooks(binding, origin, all)) return [];
      const [situation, finding] = [situationOf(context, binding, origin, all), findings.get(origin)];
      const first = finding && situation.wanted && initialProgress(origin, situation.wanted, finding);
      const progress = storedProgress(binding, origin, all) ?? first;
      return progress ? advance(progress, situation) : (stored ?? []);
    });
  }

  /** An order to remove counts only on the link that brought it. Otherwise they are dropped, and the hub gives them anew. */
  function areOrdersPresent(binding: Binding): boolean {
    const removing = [...binding.assignments.values()].filter(isRemoving);
    if (removing.every((one) => store.link?.heard.has(orderOf(one)))) return true;
    // This ends the link, so an order that stayed would be an earlier one on the next.
    if (!binding.withdrawal) for (const assignment of removing) store.distrust(assignment);
    return false;
  }

  async function reconcile(placement: string): Promise<void> {
    const [binding, { link }] = [store.bindings.get(placement), store];
    if (!binding || !link || live.hasKind(binding, "listing") || !(binding.told ?? binding.withdrawal))
      return;
    if (!areOrdersPresent(binding)) return;
    const { turns } = binding;
    const { declared } = turns;
    const findings = await surveyNew(binding);
    const isStored =
      !records.lacksReleases(binding) && sameJson(plan(binding, findings), [...turns.progress.values()]);
    if (!isStored || turns.removalsChecked !== turns.removalsOrdered) {
      // The answer comes after all that the hub has sent so far, such as the other parts of one removal.
      if (!(await link.roundTrip())) return;
      const record = await records.reread(binding);
      if (!record) await records.writeSpec(binding);
      if (!record || turns.declared !== declared || store.link !== link)
        return queue.addAfter(placement, GATHER_MS);
      const [releases, removalsChecked] = [plan(binding, findings), turns.removalsOrdered];
      try {
        if (!sameJson(releases, record.spec.releases ?? [])) await records.writeReleases(record, releases);
      } catch (error) {
        if (!hasStatus(error, 404, 409)) throw error;
        return queue.addAfter(placement, GATHER_MS);
      }
      for (const { action, failure } of releases)
        if (action === "Delete" && failure && !binding.assignments.has(failure.object))
          log.warn({ placement }, `cannot run the hook ${describeKey(failure.object)}: ${failure.message}`);
      if (removalsChecked !== turns.removalsChecked) store.setTurns(binding, { removalsChecked });
    }
    for (const { action, failure } of turns.progress.values())
      if (action === "Delete" && failure)
        queue.addAfter(placement, Math.max(failure.time + DELETE_RETRY_MS - clock.now(), OBSTACLE_RETRY_MS));
  }
}
