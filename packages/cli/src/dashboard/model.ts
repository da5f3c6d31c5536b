// What the server sends to the page. Both sides compile this file, so it imports nothing.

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
}

export interface Rollout {
  tone: Tone;
  line: string;
  finished: boolean;
  stages: (Verdict & { name: string; members: number; updated: number; healthy: number })[];
}

export interface PlacementEntry extends Verdict {
  type: "placement";
  key: string;
  title: string;
  name: string;
  namespace?: string | undefined;
  cells: Cell[];
  faults: Fault[];
  notes: Fault[];
  rollout?: Rollout | undefined;
  /** What waits for a person, in the words of `fleetward approve`, and the command that lets it go ahead. */
  approval?:
    | { removal: string[]; withheld: string[]; move: string[]; stage: string | undefined; command: string }
    | undefined;
}

export interface MemberEntry extends Verdict {
  type: "member";
  name: string;
  kubernetesVersion?: string | undefined;
  agentVersion?: string | undefined;
  nodes?: number | undefined;
  labels: string[];
  taints: string;
  /** The kinds that were asked for and are not in the inventory. */
  unshared: Fault[];
}

export interface OverrideEntry {
  type: "override";
  title: string;
  placement: string;
  faults: Fault[];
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

export type Entry = HubEntry | MemberEntry | PlacementEntry | OverrideEntry;

/** One event of the stream: the entries that changed, by id, and null for those that went. */
export type Update = Record<string, Entry | null>;
