/** Orders by code unit, so that the result is the same in every locale. */
export function compareText(a: string, b: string): number {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}

export function sortedBy<T>(items: Iterable<T>, keyOf: (item: T) => string): T[] {
  const keyed = Array.from(items, (item) => ({ item, key: keyOf(item) }));
  return keyed.sort((a, b) => compareText(a.key, b.key)).map(({ item }) => item);
}

/** The start of what `sortedBy` gives, without sorting the rest. */
export function firstBy<T>(items: Iterable<T>, count: number, keyOf: (item: T) => string): T[] {
  const first: { item: T; key: string }[] = [];
  for (const item of items) {
    const key = keyOf(item);
    const place = first.findLastIndex((other) => other.key <= key) + 1;
    if (place >= count) continue;
    first.splice(place, 0, { item, key });
    if (first.length > count) first.pop();
  }
  return first.map(({ item }) => item);
}
