// Name patterns, with `*` and `?`. Nothing here backtracks: a match reads each character of the name once.

/** Gives the position just past the first occurrence in `name` from `from` on, or -1. */
type Search = (name: string, from: number) => number;

/** Compiled patterns are dropped once there are this many, so that edits cannot fill the memory. */
const MAX_COMPILED = 4096;
const compiled = new Map<string, (name: string) => boolean>();

export function hasWildcard(pattern: string): boolean {
  return pattern.includes("*") || pattern.includes("?");
}

/** Whether it has text between two stars. Any other pattern is only compared with the two ends of a name. */
export function searchesName(pattern: string): boolean {
  return pattern.split("*").slice(1, -1).some(Boolean);
}

function fitsAt(piece: string, name: string, start: number): boolean {
  for (let i = 0; i < piece.length; i++) if (piece[i] !== name[start + i] && piece[i] !== "?") return false;
  return true;
}

/** The shift-and search. Bit `i` of `state` says that the first `i + 1` characters of the piece end here. */
function searchFor(piece: string): Search {
  const words = Math.ceil(piece.length / 32);
  const maskOf = (character: string): number[] => {
    const mask = Array.from({ length: words }, () => 0);
    for (let i = 0; i < piece.length; i++)
      if (piece[i] === character || piece[i] === "?") mask[i >> 5] = (mask[i >> 5] ?? 0) | (1 << i);
    return mask;
  };
  const masks = new Map([...new Set(piece.split(""))].map((one) => [one.charCodeAt(0), maskOf(one)]));
  const [other, state, lastBit] = [maskOf("?"), maskOf(""), 1 << (piece.length - 1)];
  return (name, from) => {
    state.fill(0);
    for (let at = from; at < name.length; at++) {
      const mask = masks.get(name.charCodeAt(at)) ?? other;
      for (let word = 0, carry = 1; word < words; word++) {
        const bits = state[word] ?? 0;
        state[word] = ((bits << 1) | carry) & (mask[word] ?? 0);
        carry = bits >>> 31;
      }
      if ((state[words - 1] ?? 0) & lastBit) return at + 1;
    }
    return -1;
  };
}

function compile(pattern: string): (name: string) => boolean {
  const [head = "", ...rest] = pattern.split("*");
  const tail = rest.pop();
  if (tail === undefined) return (name) => name.length === head.length && fitsAt(head, name, 0);
  const searches = rest.filter(Boolean).map(searchFor);
  const shortest = pattern.replaceAll("*", "").length;
  return (name) => {
    const end = name.length - tail.length;
    if (name.length < shortest || !fitsAt(head, name, 0) || !fitsAt(tail, name, end)) return false;
    // The first occurrence of a piece leaves the most room for the rest, so no other has to be tried.
    let at = head.length;
    for (const search of searches) if ((at = search(name, at)) < 0) return false;
    return at <= end;
  };
}

export function matchesGlob(pattern: string, name: string): boolean {
  let matches = compiled.get(pattern);
  if (!matches) {
    if (!hasWildcard(pattern)) return pattern === name;
    if (compiled.size >= MAX_COMPILED) compiled.clear();
    compiled.set(pattern, (matches = compile(pattern)));
  }
  return matches(name);
}

const lists = new WeakMap<readonly string[], { names: Set<string>; patterns: string[] }>();

/** Plain names are looked up, so a long list of them costs no more than a short one. */
export function matchesAnyGlob(list: readonly string[] | undefined, name: string): boolean {
  if (!list) return false;
  let known = lists.get(list);
  if (!known) lists.set(list, (known = { names: new Set(list), patterns: list.filter(hasWildcard) }));
  return known.names.has(name) || known.patterns.some((pattern) => matchesGlob(pattern, name));
}
