/** Work that yields wherever other work may go first. */
export type Task<T = void> = Generator<void, T, void>;

const READ_TURN_MS = 25;
const WRITE_TURN_MS = 5;
/** Each holds a page in the making. */
const OPEN_READS = 6;

/** Runs a task until it ends or its time is up, and gives whether it ended. */
function advance(task: Task, ms: number): boolean {
  const end = performance.now() + ms;
  do if (task.next().done) return true;
  while (performance.now() < end);
  return false;
}

/**
 * Shares one thread between reads and writes, turn about. Writes finish in the order that they came, which is
 * fair because a member has one at a time. Reads take turns, so a slow one does not hold up a quick one.
 */
export class Turns {
  readonly #reads: Task[] = [];
  readonly #writes: Task[] = [];
  #scheduled = false;

  read(task: Task): void {
    this.#reads.push(task);
    this.#schedule();
  }

  write(task: Task): void {
    this.#writes.push(task);
    this.#schedule();
  }

  #schedule(): void {
    if (this.#scheduled || this.#reads.length + this.#writes.length === 0) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      const read = this.#reads.shift();
      if (read && !advance(read, READ_TURN_MS)) this.#reads.splice(OPEN_READS - 1, 0, read);
      const [write] = this.#writes;
      if (write && advance(write, WRITE_TURN_MS)) this.#writes.shift();
      this.#schedule();
    });
  }
}
