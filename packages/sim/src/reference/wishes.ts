// What the user has asked for, and what follows from it for each member. Nothing in this folder imports product code.

export const MEMBERS = ["a", "b", "c", "d"];
/** The first stage of the rollout, and the only member that may have the private Secret. It always stays in the fleet. */
export const CANARY = "a";

/** The preferred member of `homing`. */
export const HOME = "b";

interface PlacementPlan {
  namespace: string;
  /** Whether it picks members by their label `tier`. Otherwise it matches them all. */
  byTier?: boolean;
  /** How many members it runs on, if not on all that match. */
  count?: number;
}

/** A placement selects the objects of its namespace whose label `team` has its name. */
const PLACEMENTS = {
  shop: { namespace: "shop", byTier: true },
  packed: { namespace: "packed", byTier: true },
  charted: { namespace: "charted", byTier: true },
  staged: { namespace: "staged" },
  roaming: { namespace: "roaming", count: 2 },
  homing: { namespace: "homing", count: 1 },
  left: { namespace: "shared", byTier: true },
  right: { namespace: "shared" },
} satisfies Record<string, PlacementPlan>;

export type PlacementName = keyof typeof PLACEMENTS;
export const PLACEMENT_NAMES = Object.keys(PLACEMENTS) as PlacementName[];

/** The kind of each object that the user may have, by `namespace/name`. */
export const KINDS: Record<string, string> = {
  "shop/one": "ConfigMap",
  "shop/two": "ConfigMap",
  "shop/login": "Secret",
  "shop/private": "Secret",
  "shop/web": "Deployment",
  "shop/data": "PersistentVolumeClaim",
  "packed/one": "ConfigMap",
  "packed/two": "ConfigMap",
  "packed/three": "ConfigMap",
  "packed/login": "Secret",
  "packed/extra": "ConfigMap",
  "charted/one": "ConfigMap",
  "charted/login": "Secret",
  "charted/web": "Deployment",
  "charted/extra": "ConfigMap",
  "staged/one": "ConfigMap",
  "staged/web": "Deployment",
  "roaming/one": "ConfigMap",
  "roaming/web": "Deployment",
  "homing/web": "Deployment",
  "shared/one": "ConfigMap",
  "shared/two": "ConfigMap",
};
export const OBJECTS = Object.keys(KINDS);
/** These come from a Chart in their namespace. Each edit of the first there is a new version of the chart. */
export const CHARTED = ["charted/web", "charted/one", "charted/login", "charted/extra", "staged/one"];
/** An Override omits it on all members but the canary. */
export const PRIVATE = "shop/private";
/** The count of `roaming/web`, which is divided among its members. */
export const REPLICAS = 6;

/** The placements that leave a member on which their pods fail. */
export const MOVING = ["roaming", "homing"];

export interface Source {
  /** Each edit of any object takes the next number. */
  version: number;
  team: string;
  /** A workload that never becomes healthy. */
  isBroken?: boolean;
}

export interface Wishes {
  objects: Partial<Record<string, Source>>;
  placements: Partial<Record<PlacementName, { typo?: "resources" | "clusters" | undefined }>>;
  members: Record<string, { isJoined: boolean; hasTypo: boolean; isDrained: boolean }>;
  /** The value of a label that an Override gives to all of `shop`, and through values to all of `charted`. */
  tuning: number | undefined;
  /** Whether the Chart in `charted` has a value on which it fails. */
  isChartBroken: boolean;
  /** The state of the Override that omits the private Secret. */
  omission: "intact" | "mistyped" | "deleted";
  /** What went missing by a slip and not by a deletion: in a restore, or from a pack that lost most of its objects. */
  slipped: Pick<Wishes, "objects" | "placements">;
}

export function namespaceOf(id: string): string {
  return id.split("/")[0] ?? "";
}

export function planOf(name: PlacementName): PlacementPlan {
  return PLACEMENTS[name];
}

/** How many members an object runs on, if not on all that match. */
export function countOf(id: string): number | undefined {
  return PLACEMENT_NAMES.map(planOf).find(({ namespace }) => namespace === namespaceOf(id))?.count;
}

export function firstWishes(): Wishes {
  const teamOf = (id: string): string => namespaceOf(id).replace("shared", "left");
  return {
    objects: Object.fromEntries(OBJECTS.map((id) => [id, { version: 1, team: teamOf(id) }])),
    placements: Object.fromEntries(PLACEMENT_NAMES.map((name) => [name, {}])),
    members: Object.fromEntries(
      MEMBERS.map((name) => [name, { isJoined: false, hasTypo: false, isDrained: false }]),
    ),
    tuning: undefined,
    isChartBroken: false,
    omission: "intact",
    slipped: { objects: {}, placements: {} },
  };
}

/** Whether a placement may run on a member, were that member joined. */
function matches({ placements, members }: Wishes, name: PlacementName, member: string): boolean {
  const [wish, { hasTypo, isDrained } = {}] = [placements[name], members[member]];
  return wish !== undefined && wish.typo !== "clusters" && !isDrained && !(planOf(name).byTier && hasTypo);
}

/** The placement that asks for an object on a member, or may do so if it has a `count`. */
export function placementFor(wishes: Wishes, member: string, id: string): PlacementName | undefined {
  const name = PLACEMENT_NAMES.find((team) => team === wishes.objects[id]?.team);
  if (!name || wishes.placements[name]?.typo === "resources" || (id === PRIVATE && member !== CANARY))
    return undefined;
  return matches(wishes, name, member) ? name : undefined;
}

/** The wishes with each large slip undone. What is unwanted even so may go without a person's approval. */
export function withoutSlips(wishes: Wishes): Wishes {
  const names = Object.keys({ ...wishes.slipped.placements, ...wishes.placements });
  return {
    ...wishes,
    objects: { ...wishes.slipped.objects, ...wishes.objects },
    placements: Object.fromEntries(names.map((name) => [name, {}])),
  };
}
