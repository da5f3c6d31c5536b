import { Index } from "@fleetward/shared/data/index";
import { sameJson } from "@fleetward/shared/data/json";
import { approvalGuard } from "@fleetward/shared/guard/approval-guard";
import { chartGuard, valuesGuard } from "@fleetward/shared/guard/chart-guards";
import { envelopeGuard } from "@fleetward/shared/guard/envelope-guard";
import { hubGuards } from "@fleetward/shared/guard/hub-guards";
import { keepGuard } from "@fleetward/shared/guard/keeper";
import {
  labelsChoosingSecrets,
  overrideGuard,
  type GuardedKeys,
} from "@fleetward/shared/guard/override-guard";
import { placementGuard } from "@fleetward/shared/guard/placement-guard";
import type { Exemptions, Guard } from "@fleetward/shared/guard/policy";
import { ownUsername } from "@fleetward/shared/kube/cluster-facts";
import type { LiveCatalog } from "@fleetward/shared/runtime/live-catalog";
import { keysNamingDependencies } from "@fleetward/engine/render/member-values";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { Notifier, type Notices } from "@fleetward/shared/runtime/table";
import type { Overrides } from "../../tables/overrides.ts";
import { recordUnchecked } from "../../tables/unchecked.ts";

/** Installs a guard, and defines it again whenever `source` changes, which it may have done meanwhile. */
async function keepCurrent(ports: Ports, source: Notices<unknown>, define: () => Guard): Promise<void> {
  const replace = await keepGuard(define(), ports);
  replace(define());
  source.onChange(() => replace(define()));
}

/** Installs the hub's guards, and keeps those that name kinds in step with the kinds that the hub serves. */
export async function keepHubGuards(
  ports: Ports,
  namespace: string,
  exemptions: Exemptions,
  catalog: LiveCatalog,
): Promise<void> {
  await recordUnchecked(ports.kube, namespace);
  // These come first: a hub that has the other guards without them is taken for one that is being upgraded.
  await keepCurrent(ports, catalog, () => envelopeGuard(exemptions, catalog.current));
  await keepCurrent(ports, catalog, () => placementGuard(catalog.current));
  await keepCurrent(ports, catalog, () => chartGuard(exemptions, catalog.current));
  await keepGuard(valuesGuard(exemptions), ports);
  const agent = await ownUsername(ports.kube);
  await keepGuard(approvalGuard(exemptions, agent), ports);
  const users = [agent, ...exemptions.users];
  for (const guard of hubGuards({ ...exemptions, users }, namespace)) await keepGuard(guard, ports);
}

/** Installs the guard on overrides, and keeps it in step with the labels and variables that they read. */
export async function keepOverrideGuard(
  ports: Ports,
  exemptions: Exemptions,
  overrides: Overrides,
): Promise<void> {
  const keysOf = new Map<string, string[]>();
  const readers = new Index<string>();
  function note(placement: string): void {
    const read = keysNamingDependencies(overrides.of(placement));
    for (const key of keysOf.get(placement) ?? []) readers.set(key, placement, false);
    for (const key of read) readers.set(key, placement, true);
    if (read.length > 0) keysOf.set(placement, read);
    else keysOf.delete(placement);
  }
  /** An override that selects no placement yet counts too, since anyone may be about to create one. */
  function guarded(): GuardedKeys {
    const selecting = overrides.selecting();
    const members = new Set([...readers.keys(), ...keysNamingDependencies(selecting)]);
    return { members: [...members].sort(), placements: labelsChoosingSecrets(selecting) };
  }
  for (const placement of overrides.placements()) note(placement);
  let keys = guarded();
  const changes = new Notifier<void>(ports.log);
  overrides.onChange(note);
  overrides.changes.onChange(() => {
    const before = keys;
    keys = guarded();
    if (!sameJson(before, keys)) changes.notify();
  });
  await keepCurrent(ports, changes, () => overrideGuard(exemptions, keys));
}
