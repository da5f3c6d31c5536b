import { sameJson } from "@fleetward/shared/data/json";
import { PENDING, type Outcome } from "../bindings/outcomes.ts";
import type { Assignment, Binding, TrackedObject } from "../bindings/state.ts";
import type { BindingStore } from "../bindings/store.ts";
import { holdOn } from "./turns.ts";

/** All that `holdOn` reads of a binding. Its waiting objects are looked at only when this changes. */
function basisOf({ turns, outcomes: { waves } }: Binding): string {
  return [turns.version, waves.unready.first, waves.due.last, waves.leaving.last].join();
}

/** Gives a function that says what an assignment has to wait for. If anything, it is resumed when that changes. */
export function keepTurns(
  store: BindingStore,
): (assignment: Assignment, tracked: TrackedObject) => Outcome | undefined {
  const rooms = new WeakMap<Binding, { basis: string; holds: Map<Assignment, Outcome> }>();

  store.on("binding", (binding) => {
    const room = rooms.get(binding);
    if (!room || room.basis === basisOf(binding)) return;
    room.basis = basisOf(binding);
    for (const [assignment, before] of room.holds) {
      const tracked = store.objects.get(assignment.key);
      const isAssigned = tracked?.assignments.get(binding.placement) === assignment;
      const hold = isAssigned ? holdOn(assignment, tracked) : undefined;
      if (hold) room.holds.set(assignment, hold);
      else room.holds.delete(assignment);
      // All of a wave become pending before any is applied, so they still go in the order of their kinds.
      if (isAssigned && !sameJson(hold, before)) store.resume(assignment, hold ?? PENDING);
    }
    if (room.holds.size === 0) rooms.delete(binding);
  });

  return (assignment, tracked) => {
    const { binding } = assignment;
    const hold = holdOn(assignment, tracked);
    if (!hold) return void rooms.get(binding)?.holds.delete(assignment);
    const room = rooms.get(binding) ?? { basis: basisOf(binding), holds: new Map() };
    room.holds.set(assignment, hold);
    rooms.set(binding, room);
    return hold;
  };
}
