// Where the reader is on the page, as it stands after the address's `#`, such as `#members?filter=eu&page=2`.

export const VIEWS = ["Overview", "Placements", "Members", "Search"] as const;
export type View = (typeof VIEWS)[number];

export interface Place {
  view: View;
  /** No value is empty. */
  params: Readonly<Record<string, string>>;
}

/** What the panel is about: a placement, a member, the one on the other, or a row of the search. With `logs`, it has the events and logs. */
export type Subject = Partial<Record<"placement" | "member" | "row" | "logs", string>>;

/** An empty or undefined value takes its parameter out. */
export type Changes = Record<string, string | undefined>;

/** Starts the name of each list's page number. */
export const PAGE = "page";
/** Starts the name of each page number inside the panel. */
export const PANEL_PAGE = `${PAGE}.panel`;

function placeOf(view: View, entries: Iterable<[string, string | undefined]>): Place {
  const given = [...entries].filter((entry): entry is [string, string] => Boolean(entry[1]));
  return { view, params: Object.fromEntries(given) };
}

/** Any text is some place: an unknown view is the overview. */
export function parsePlace(hash: string): Place {
  const [, name, query] = /^#?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  return placeOf(VIEWS.find((view) => view.toLowerCase() === name) ?? "Overview", new URLSearchParams(query));
}

export function addressOf({ view, params }: Place): string {
  // These three need no escape after a `#`, and names and images are full of them.
  const query = new URLSearchParams(params)
    .toString()
    .replaceAll(/%(2F|3A|2C)/g, (code) => decodeURIComponent(code));
  return `#${view.toLowerCase()}${query && `?${query}`}`;
}

/** Applies the changes, after dropping the parameters whose names start with `dropped`. */
export function changed({ view, params }: Place, changes: Changes, dropped?: string): Place {
  const kept = Object.entries(params).filter(([name]) => dropped === undefined || !name.startsWith(dropped));
  return placeOf(view, new Map([...kept, ...Object.entries(changes)]));
}

/** The same place with the panel open on a subject. With none, it is shut. */
export function withPanel(place: Place, { placement, member, row, logs }: Subject = {}): Place {
  return changed(place, { placement, member, row, logs }, PANEL_PAGE);
}

/** Counts from 0, while the address counts from 1. */
export function pageIndex(text = ""): number {
  return /^[1-9]\d{0,8}$/.test(text) ? Number(text) - 1 : 0;
}
