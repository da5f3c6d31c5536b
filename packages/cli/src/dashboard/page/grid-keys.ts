import { useLayoutEffect, useRef, useState } from "preact/hooks";

export interface GridKeys {
  table: { ref: { current: HTMLTableElement | null }; onKeyDown: (event: KeyboardEvent) => void };
  cell: (row: string, column: string) => { tabIndex: number; onFocus: () => void };
}

/**
 * Makes a table one tab stop, with arrow keys inside. The position is kept by name, so it stays on its cell
 * while others come and go. When that cell goes, the one that takes its place gets the focus.
 */
export function useGridKeys(rows: string[], columns: string[], turn: (pages: number) => void): GridKeys {
  const ref = useRef<HTMLTableElement>(null);
  const [at, setAt] = useState({ row: "", column: "", y: 0, x: 0 });
  const find = (names: string[], name: string, last: number): number =>
    names.includes(name) ? names.indexOf(name) : Math.min(last, names.length - 1);
  const y = find(rows, at.row, at.y);
  const x = find(columns, at.column, at.x);
  const focus = (row: number, column: number): void =>
    ref.current?.rows[row]?.cells[column]?.querySelector("button")?.focus();

  const hadFocus = ref.current?.contains(document.activeElement);
  useLayoutEffect(() => {
    if (hadFocus && document.activeElement === document.body) focus(y, x);
  });

  const onKeyDown = (event: KeyboardEvent): void => {
    const move = {
      ArrowUp: () => focus(y - 1, x),
      ArrowDown: () => focus(y + 1, x),
      ArrowLeft: () => focus(y, x - 1),
      ArrowRight: () => focus(y, x + 1),
      Home: () => focus(event.ctrlKey ? 0 : y, 0),
      End: () => focus(event.ctrlKey ? rows.length - 1 : y, columns.length - 1),
      PageUp: () => turn(-1),
      PageDown: () => turn(1),
    }[event.key];
    if (!move || event.altKey || event.metaKey) return;
    event.preventDefault();
    move();
  };
  return {
    table: { ref, onKeyDown },
    cell: (row, column) => ({
      tabIndex: row === rows[y] && column === columns[x] ? 0 : -1,
      onFocus: () => setAt({ row, column, y: rows.indexOf(row), x: columns.indexOf(column) }),
    }),
  };
}
