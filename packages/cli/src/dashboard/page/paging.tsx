import type { VNode } from "preact";
import { go, usePlace } from "./address.ts";
import { changed, pageIndex } from "./place.ts";

export interface Paged<T> {
  items: T[];
  start: number;
  total: number;
  turn: (pages: number) => void;
}

/** One page of a list, whose number stands in the address as `name`. */
export function usePage<T>(all: T[], size: number, name: string): Paged<T> {
  const { params } = usePlace();
  const within = (page: number): number => Math.max(0, Math.min(page, Math.ceil(all.length / size) - 1));
  const page = within(pageIndex(params[name]));
  return {
    items: all.slice(page * size, (page + 1) * size),
    start: page * size,
    total: all.length,
    turn: (pages) => {
      const to = within(page + pages);
      go((from) => changed(from, { [name]: to > 0 ? String(to + 1) : undefined }));
    },
  };
}

interface StepsProps {
  noun: string;
  text: string;
  back: (() => void) | false;
  on: (() => void) | false;
}

/** The buttons are never `disabled`, which would drop the keyboard's focus on the last page. */
export function Steps({ noun, text, back, on }: StepsProps): VNode {
  return (
    <div class="pager">
      <span role="status">{text}</span>
      <button aria-label={`Previous ${noun}`} aria-disabled={!back} onClick={back || undefined}>
        Previous
      </button>
      <button aria-label={`Next ${noun}`} aria-disabled={!on} onClick={on || undefined}>
        Next
      </button>
    </div>
  );
}

export function Pager<T>({ noun, page }: { noun: string; page: Paged<T> }): VNode | null {
  const { items, start, total, turn } = page;
  const end = start + items.length;
  if (items.length === total) return null;
  return (
    <Steps
      noun={noun}
      text={`${start + 1}–${end} of ${total} ${noun}`}
      back={start > 0 && (() => turn(-1))}
      on={end < total && (() => turn(1))}
    />
  );
}
