export type Answer<T> = { value: T; failure?: undefined } | { value?: undefined; failure: string };

/** Keeps a question asked, and its answer in memory. */
export interface Hold<T> {
  readonly id: string;
  /** Undefined until there is one. A failure may later give way to a value. */
  readonly answer: Answer<T> | undefined;
  release(): void;
}

interface Entry<Question, T> {
  question: Question;
  answer?: Answer<T>;
  listeners: Set<{ changed: () => void }>;
  dropped: AbortController;
}

/** Work that the engine needs and cannot do. Equal questions are answered once, for as long as anyone holds them. */
export class Questions<Question, T> {
  /** Told the id of each new question. */
  onAsked: (id: string) => void = () => undefined;
  readonly #entries = new Map<string, Entry<Question, T>>();

  hold(id: string, question: Question, changed: () => void): Hold<T> {
    const known = this.#entries.get(id);
    const entry: Entry<Question, T> = known ?? {
      question,
      listeners: new Set(),
      dropped: new AbortController(),
    };
    const listener = { changed };
    entry.listeners.add(listener);
    this.#entries.set(id, entry);
    if (!known) this.onAsked(id);
    return {
      id,
      get answer() {
        return entry.answer;
      },
      release: () => {
        if (!entry.listeners.delete(listener) || entry.listeners.size > 0) return;
        this.#entries.delete(id);
        entry.dropped.abort();
      },
    };
  }

  /** `dropped` is aborted when nobody holds the question any more. */
  get(id: string): { question: Question; dropped: AbortSignal; isAnswered: boolean } | undefined {
    const entry = this.#entries.get(id);
    return (
      entry && {
        question: entry.question,
        dropped: entry.dropped.signal,
        isAnswered: entry.answer?.value !== undefined,
      }
    );
  }

  entries(): MapIterator<[string, Pick<Entry<Question, T>, "question" | "answer">]> {
    return this.#entries.entries();
  }

  answer(id: string, answer: Answer<T>): void {
    const entry = this.#entries.get(id);
    if (!entry || (answer.failure !== undefined && answer.failure === entry.answer?.failure)) return;
    entry.answer = answer;
    // A listener may hold the question anew.
    for (const { changed } of Array.from(entry.listeners)) changed();
  }
}
