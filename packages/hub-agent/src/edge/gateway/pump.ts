import type { Slicer, Steps } from "@fleetward/shared/runtime/slices";

/** Sends one message at most, and says whether it wants another turn. It must not throw. */
export type Turn = () => boolean;

/** Gives links their turns to send. One change wakes every link at once, so those of one tick are one piece of sliced work. */
export class Pump {
  readonly #slicer: Slicer;
  #woken = new Set<Turn>();

  constructor(slicer: Slicer) {
    this.#slicer = slicer;
  }

  add(turn: Turn): void {
    if (this.#woken.size === 0) queueMicrotask(() => void this.#slicer.run(this.#goRound()));
    this.#woken.add(turn);
  }

  *#goRound(): Steps {
    const turns = this.#woken;
    this.#woken = new Set();
    if (this.#slicer.isSpent()) yield;
    for (const turn of turns) {
      turns.delete(turn);
      if (turn()) turns.add(turn);
      if (turns.size > 0) yield;
    }
  }
}
