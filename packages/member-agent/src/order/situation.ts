// What the store knows of a release, in the terms that its progress is decided in.
import { rulesFor } from "@fleetward/shared/kinds/index";
import { isContainer } from "@fleetward/shared/kinds/removal";
import { kindOfKey } from "@fleetward/shared/kube/object-key";
import type { BindingState } from "../bindings/records.ts";
import { isRemoving, releaseOf, type Assignment, type Binding, type Declaration } from "../bindings/state.ts";
import type { BindingStore } from "../bindings/store.ts";
import type { HookObject, HookState, Situation } from "./progress.ts";

export type Known = Pick<BindingState, "store" | "live" | "clock">;

/** Each step looks at every hook, and the AppliedBinding names them. */
export const MAX_HOOKS = 200;

export function hasTooManyHooks({ turns }: Binding): boolean {
  return (
    (turns.declared?.releases.values().reduce((sum, { hooks }) => sum + hooks.length, 0) ?? 0) > MAX_HOOKS
  );
}

/** The hub's word on a binding's releases. One from an earlier link may have been overtaken by another agent's work. */
export function presentDeclaration({ link }: BindingStore, binding: Binding): Declaration | undefined {
  const { declared, isArriving } = binding.turns;
  return link && declared?.link === link && !isArriving && !hasTooManyHooks(binding) ? declared : undefined;
}

export function hookObject({ store, live }: Known, key: string): HookObject | undefined {
  const ours = live.get(key);
  if (!ours) return undefined;
  const { run, failure } = ours.hook ?? {};
  if (ours.run === "finished") return { run, state: failure === undefined ? "succeeded" : "failed", failure };
  if (ours.metadata.deletionTimestamp) return undefined;
  if (!rulesFor(kindOfKey(key)).finished) return { run, state: "succeeded" };
  const isStuck = ours.symptom?.look !== "never" && store.objects.get(key)?.diagnosis?.cause !== undefined;
  return { run, state: isStuck ? "stuck" : "running" };
}

export function hooksOf(known: Known, { turns }: Binding, origin: string): HookState[] {
  return [...turns.hooks].flatMap((assignment) => {
    const { key, hook } = assignment;
    return hook && releaseOf(assignment) === origin ? { ...hook, key, object: hookObject(known, key) } : [];
  });
}

/** Whether an object outlasts its removal for a reason other than its own wish, so that the application runs on. */
function runsOn({ store, live }: Known, { binding, key, hook, removal }: Assignment): boolean {
  if ((removal ?? binding.withdrawal?.onRemove) === "Keep") return true;
  if (rulesFor(kindOfKey(key)).data) return false;
  const isShared = (store.objects.get(key)?.assignments.size ?? 0) > 1;
  const isAdopted = !hook && live.get(key)?.provenance === "Adopted";
  return isShared || isAdopted || binding.withdrawal?.spare.has(key) === true;
}

function removalOf(
  known: Known,
  binding: Binding,
  origin: string,
  all: readonly Assignment[],
): Situation["removal"] {
  const { turns, withdrawal } = binding;
  if (all.every(isRemoving)) {
    // Deleting the hub's own objects one by one is an edit, and so is deleting the last of them.
    const stays =
      (origin === "" && !withdrawal) || turns.handedOn.has(origin) || all.some((one) => runsOn(known, one));
    return stays ? "part" : "whole";
  }
  const isWanted = presentDeclaration(known.store, binding)?.releases.has(origin) === true;
  return !isWanted && (turns.handedOn.has(origin) || all.some(isRemoving)) ? "part" : undefined;
}

/** `all` are the release's assignments, hooks included. */
export function situationOf(
  known: Known,
  binding: Binding,
  origin: string,
  all: readonly Assignment[],
): Situation {
  const declared = presentDeclaration(known.store, binding);
  const release = declared?.releases.get(origin);
  const objects = all.filter(({ hook }) => !hook);
  const staying = release?.hooks.filter((key) => !binding.assignments.get(key)?.removal) ?? [];
  return {
    wanted: release && {
      revision: release.revision,
      hooks: staying,
      retry: declared?.retry,
      reverts: declared?.reverts,
    },
    hooks: hooksOf(known, binding, origin),
    removal: removalOf(known, binding, origin, all),
    areObjectsApplied: objects.every(
      (one) => isRemoving(one) || binding.outcomes.outcome(one.key)?.state === "applied",
    ),
    areObjectsGone: objects.every(({ key }) => isContainer(key)) && !known.live.hasKind(binding, "failing"),
    now: known.clock.now(),
  };
}
