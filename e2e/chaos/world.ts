// What the user has asked for, and what follows from it for each member. It shares no logic with the agents.

export const MEMBERS = ["member-1", "member-2"];
export const COLOURS = ["red", "blue"];
export const TIERS = ["gold", "silver"];

export type Kind = "ConfigMap" | "Secret" | "Service" | "Deployment";

/** A place for an object on the hub. Its id is `namespace/name`. */
export interface Slot {
  id: string;
  namespace: string;
  name: string;
  kind: Kind;
}

function slots(namespace: string, kinds: Record<string, Kind>): Slot[] {
  return Object.entries(kinds).map(([name, kind]) => ({ id: `${namespace}/${name}`, namespace, name, kind }));
}

/** Objects of this name are annotated to be kept. */
export const KEPT = "kept";
/** Each member has an object of its own by this name, which a placement asks for and must not get. */
export const TAKEN = "tuned/taken";

const COMMON: Record<string, Kind> = { one: "ConfigMap", two: "ConfigMap", login: "Secret", door: "Service" };
export const SLOTS = [
  ...slots("shared", { ...COMMON, three: "ConfigMap", web: "Deployment" }),
  ...slots("tuned", { ...COMMON, web: "Deployment", [KEPT]: "ConfigMap", taken: "ConfigMap" }),
  ...slots("staged", { ...COMMON, [KEPT]: "ConfigMap" }),
];

/** The namespace that each placement selects from. A key with no slash is a ClusterPlacement's. */
export const PLACEMENTS: Record<string, string> = {
  "shared/left": "shared",
  "shared/right": "shared",
  wide: "shared",
  "tuned/app": "tuned",
  "staged/app": "staged",
};
/** Placements that share no object, and so can have overrides without a conflict. */
export const SOLE = ["tuned/app", "staged/app"];
export const STAGED = "staged/app";

export interface PlacementWish {
  colour: string;
  clusters: { names: string[] } | { tier: string };
  rollout: boolean;
}

export interface OverrideWish {
  member: string;
  value: number;
  /** Whether that member goes without the ConfigMap `two`. */
  omit: boolean;
}

export interface World {
  objects: Record<string, { value: number; colours: string[] }>;
  placements: Record<string, PlacementWish>;
  /** By placement. */
  overrides: Record<string, OverrideWish>;
  members: Record<string, { joined: boolean; tier: string }>;
}

export function firstWorld(): World {
  const everywhere = (key: string, index: number): [string, PlacementWish] => [
    key,
    { colour: COLOURS[index % 2]!, clusters: { names: MEMBERS }, rollout: key === STAGED },
  ];
  return {
    objects: Object.fromEntries(SLOTS.map(({ id }) => [id, { value: 1, colours: COLOURS }])),
    placements: Object.fromEntries(Object.keys(PLACEMENTS).map(everywhere)),
    overrides: {},
    members: Object.fromEntries(MEMBERS.map((name) => [name, { joined: true, tier: "gold" }])),
  };
}

export function picks(world: World, placement: string, member: string): boolean {
  const clusters = world.placements[placement]?.clusters;
  if (!clusters) return false;
  return "names" in clusters
    ? clusters.names.includes(member)
    : clusters.tier === world.members[member]!.tier;
}

export function omits(world: World, placement: string, member: string, slot: Slot): boolean {
  const override = world.overrides[placement];
  return (
    PLACEMENTS[placement] === slot.namespace &&
    slot.name === "two" &&
    override?.omit === true &&
    override.member === member
  );
}

/** Whether the placement would bring the object to the member, if it picked that member. */
export function carries(world: World, placement: string, member: string, slot: Slot): boolean {
  const wish = world.placements[placement];
  if (!wish || PLACEMENTS[placement] !== slot.namespace) return false;
  if (omits(world, placement, member, slot)) return false;
  return world.objects[slot.id]?.colours.includes(wish.colour) ?? false;
}

/** The placements that want the object on the member, whether or not that member is joined now. */
export function holders(world: World, member: string, slot: Slot): string[] {
  return Object.keys(world.placements)
    .filter((key) => picks(world, key, member) && carries(world, key, member, slot))
    .sort();
}

export function placementsOn(world: World, member: string): string[] {
  if (!world.members[member]!.joined) return [];
  return Object.keys(world.placements).filter((key) => picks(world, key, member));
}
