// What the server sends to the page. Both sides compile this file, so it imports nothing.

/** The server sends an update at least this often, so that the page can tell a quiet fleet from a frozen command. */
export const HEARTBEAT_MS = 3000;

/** How a state is drawn: well, passing by itself, waiting for a person, out of reach, or failing. */
export type Tone = "ok" | "busy" | "waiting" | "away" | "bad";

export interface Verdict {
  tone: Tone;
  /** Ready, or the reason why not. */
  state: string;
  message?: string | undefined;
}

/** One fault, with all the members that have it. One with no members is on the hub. */
export interface Fault extends Verdict {
  object?: string | undefined;
  members: string[];
}

export interface Cell extends Verdict {
  member: string;
  objects?: number | undefined;
  applied?: number | undefined;
  healthy?: number | undefined;
  replicas?: { ready: number; wanted: number } | undefined;
  /** While the state is unknown: what the member last reported, and how long ago. */
  lastReport?: string | undefined;
}

export interface Rollout {
  tone: Tone;
  line: string;
  finished: boolean;
  stages: (Verdict & { name: string; members: number; updated: number; healthy: number })[];
}

/** What waits for a person, and the command that lets it go ahead. */
export interface Approval {
  /** The lines of `fleetward approve --dry-run`: for each kind of hold, a heading and then its list. */
  lists: string[][];
  causes: string[];
  members: string[];
  command: string;
}

export interface PlacementEntry extends Verdict {
  type: "placement";
  key: string;
  title: string;
  name: string;
  namespace?: string | undefined;
  cells: Cell[];
  /** How many are ready and wanted on all its members, in words. */
  replicas?: string | undefined;
  faults: Fault[];
  /** The objects that are only starting. */
  progressing: Fault[];
  /** Why work has moved by itself, why it has not, and when it will. */
  moves: Fault[];
  warnings: Fault[];
  notes: Fault[];
  /** For each unlock a row, and then one for each of its changes. */
  unlocks: Fault[];
  rollout?: Rollout | undefined;
  approval?: Approval | undefined;
}

export interface MemberEntry extends Verdict {
  type: "member";
  name: string;
  kubernetesVersion?: string | undefined;
  agentVersion?: string | undefined;
  nodes?: number | undefined;
  labels: string[];
  taints: string;
  /** Its suspension, and the state of its maintenance windows. */
  standstills: Verdict[];
  /** The kinds that were asked for and are not in the inventory. */
  unshared: Fault[];
}

export interface OverrideEntry {
  type: "override";
  title: string;
  placements: string[];
  /** One without a placement is about all that the override selects. */
  faults: (Fault & { placement?: string | undefined })[];
}

export interface Notice {
  tone: Tone;
  title: string;
  detail: string;
}

export type Access = "loading" | "read" | "forbidden" | "failing";

export interface HubEntry {
  type: "hub";
  server: string;
  namespace?: string | undefined;
  members: Access;
  placements: Access;
  /** Whether some list has yet to give its first answer. */
  loading: boolean;
  /** Whether what is shown may be out of date. */
  stale: boolean;
  notices: Notice[];
}

/** An object of the inventory. */
export interface FoundObject {
  kind: string;
  stale: boolean;
  yaml: string[];
}

export interface SeenEvent extends Verdict {
  object: string;
  age: string;
  count: number;
}

/** Its message says why lines are missing. */
export interface ContainerLog extends Verdict {
  title: string;
  restarts: number;
  lines: string[];
}

/** The first of a list, or why it cannot be read. */
export interface Part<T> {
  items: T[];
  more: number;
  failure?: string;
}

/** What one member has to say about a placement. */
export interface Evidence {
  events: Part<SeenEvent>;
  logs: Part<ContainerLog>;
}

export type Entry = HubEntry | MemberEntry | PlacementEntry | OverrideEntry;

/** One event of the stream: the entries that changed, by id, and null for those that went. */
export type Update = Record<string, Entry | null>;
