/** Acts on every item, a few at a time. A failure stops no other item, and the first one is thrown at the end. */
export async function inParallel<T>(
  items: Iterable<T>,
  limit: number,
  act: (item: T) => Promise<unknown>,
): Promise<void> {
  const remaining = [...items].values();
  const failures: unknown[] = [];
  const work = async (): Promise<void> => {
    for (const item of remaining) await act(item).catch((error: unknown) => failures.push(error));
  };
  await Promise.all(Array.from({ length: limit }, work));
  if (failures.length > 0) throw failures[0];
}
