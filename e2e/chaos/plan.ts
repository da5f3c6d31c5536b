import { Dice } from "./dice.ts";
import {
  COLOURS,
  firstWorld,
  MEMBERS,
  PLACEMENTS,
  SLOTS,
  SOLE,
  STAGED,
  TAKEN,
  TIERS,
  type PlacementWish,
  type Slot,
  type World,
} from "./world.ts";

const FAULTS_PER_ROUND = 25;
const CLUSTERS = ["hub", ...MEMBERS];

/** The faults that take many seconds to recover from are rare. */
export const FAULTS = {
  "kill-hub-agent": { weight: 10, on: ["hub"] },
  "replace-hub-agent": { weight: 1, on: ["hub"] },
  "kill-member-agent": { weight: 12, on: MEMBERS },
  "restart-api-server": { weight: 2, on: CLUSTERS },
  "restart-etcd": { weight: 1, on: ["hub"] },
  "expire-watches": { weight: 12, on: CLUSTERS },
  "lag-watches": { weight: 8, on: CLUSTERS },
  "answer-429": { weight: 8, on: CLUSTERS },
  "answer-5xx": { weight: 10, on: CLUSTERS },
  "lose-answers": { weight: 10, on: CLUSTERS },
  "cut-link": { weight: 10, on: MEMBERS },
  "stall-link": { weight: 8, on: MEMBERS },
  "slow-link": { weight: 8, on: MEMBERS },
};
export type FaultKind = keyof typeof FAULTS;

export interface Fault {
  do: "fault";
  kind: FaultKind;
  cluster: string;
  ms: number;
  /** Seeds the fault's own choices, such as which requests fail. */
  seed: string;
}

export type Change =
  | { do: "write" }
  | { do: "relabel" | "join"; member: string }
  | { do: "leave"; member: string; deleteWorkloads: boolean }
  | { do: "drift"; member: string; how: "edit" | "delete"; slot: Slot }
  | { do: "unguard"; member: string; part: number };

/** `world` is what is wanted once the step is done. */
export type Step = (Fault | Change) & { says: string; world: World; pauseMs: number };

type Draw = (dice: Dice, world: World) => (Change & { says: string }) | undefined;

function wrote(what: string, now: unknown): Change & { says: string } {
  return { do: "write", says: now ? `set ${what} to ${JSON.stringify(now)}` : `delete ${what}` };
}

function someClusters(dice: Dice, key: string): PlacementWish["clusters"] {
  // Work leaves a member only when its replacement is healthy, which one that is refused an object never is.
  if (TAKEN.startsWith(`${PLACEMENTS[key]}/`)) return { names: MEMBERS };
  if (dice.chance(35)) return { tier: dice.pick(TIERS) };
  return { names: dice.chance(60) ? MEMBERS : [dice.pick(MEMBERS)] };
}

const changeObject: Draw = (dice, { objects }) => {
  const { id } = dice.pick(SLOTS);
  const now = objects[id];
  if (!now) objects[id] = { value: dice.between(2, 9999), colours: dice.some(COLOURS, 80) };
  else if (dice.chance(20)) delete objects[id];
  else if (dice.chance(35)) now.colours = dice.some(COLOURS, 70);
  else now.value++;
  return wrote(`object ${id}`, objects[id]);
};

const changePlacement: Draw = (dice, { placements }) => {
  const key = dice.pick(Object.keys(PLACEMENTS));
  const now = placements[key];
  if (!now)
    placements[key] = {
      colour: dice.pick(COLOURS),
      clusters: someClusters(dice, key),
      rollout: key === STAGED,
    };
  else if (dice.chance(25)) delete placements[key];
  else if (key === STAGED && dice.chance(now.rollout ? 15 : 70)) now.rollout = !now.rollout;
  else if (dice.chance(40)) now.colour = COLOURS.find((colour) => colour !== now.colour)!;
  else now.clusters = someClusters(dice, key);
  return wrote(`placement ${key}`, placements[key]);
};

const changeOverride: Draw = (dice, { overrides }) => {
  const key = dice.pick(SOLE);
  if (overrides[key] && dice.chance(30)) delete overrides[key];
  else overrides[key] = { member: dice.pick(MEMBERS), value: dice.between(1, 9999), omit: dice.chance(30) };
  return wrote(`override ${key}`, overrides[key]);
};

const relabel: Draw = (dice, { members }) => {
  const member = dice.pick(MEMBERS);
  const now = members[member]!;
  if (!now.joined) return undefined;
  now.tier = TIERS.find((tier) => tier !== now.tier)!;
  return { do: "relabel", member, says: `label ${member} ${now.tier}` };
};

const join: Draw = (_dice, { members }) => {
  const member = MEMBERS.find((name) => !members[name]!.joined);
  if (!member) return undefined;
  members[member]!.joined = true;
  return { do: "join", member, says: `join ${member}` };
};

const leave: Draw = (dice, { members }) => {
  if (MEMBERS.some((name) => !members[name]!.joined)) return undefined;
  const [member, deleteWorkloads] = [dice.pick(MEMBERS), dice.chance(30)];
  members[member]!.joined = false;
  return {
    do: "leave",
    member,
    deleteWorkloads,
    says: `leave ${member}${deleteWorkloads ? ", deleting its workloads" : ""}`,
  };
};

const drift: Draw = (dice) => {
  const [member, how] = [dice.pick(MEMBERS), dice.pick(["edit", "delete"] as const)];
  const slot = dice.pick(SLOTS.filter(({ id }) => id !== TAKEN));
  return { do: "drift", member, how, slot, says: `${how} the copy of ${slot.id} on ${member}` };
};

const unguard: Draw = (dice) => {
  const [member, part] = [dice.pick(MEMBERS), dice.between(0, 1)];
  return {
    do: "unguard",
    member,
    part,
    says: `delete the guard's ${part ? "binding" : "policy"} on ${member}`,
  };
};

const CHANGES = {
  object: { weight: 48, draw: changeObject },
  placement: { weight: 20, draw: changePlacement },
  override: { weight: 8, draw: changeOverride },
  relabel: { weight: 4, draw: relabel },
  join: { weight: 5, draw: join },
  leave: { weight: 2, draw: leave },
  drift: { weight: 12, draw: drift },
  unguard: { weight: 1, draw: unguard },
};

/** The steps of a run, in rounds that each end with a check. A shorter run of a seed is the start of a longer one. */
export function plan(seed: string, faults: number): Step[][] {
  const dice = new Dice(seed);
  const rounds: Step[][] = [];
  let world = firstWorld();
  for (let done = 0; done < faults; done++) {
    if (done % FAULTS_PER_ROUND === 0) rounds.push([]);
    const steps = rounds.at(-1)!;
    const add = (step: (Fault | Change) & { says: string }): void =>
      void steps.push({ ...step, world, pauseMs: dice.chance(40) ? 0 : dice.between(0, 600) });
    const change = (): void => {
      world = structuredClone(world);
      const drawn = CHANGES[dice.weighted(CHANGES)].draw(dice, world);
      if (drawn) add(drawn);
    };
    const kind = dice.weighted(FAULTS);
    const [cluster, ms] = [dice.pick(FAULTS[kind].on), dice.between(100, dice.chance(20) ? 5000 : 1500)];
    change();
    add({
      do: "fault",
      kind,
      cluster,
      ms,
      seed: `${seed}/${done}`,
      says: `${kind} on ${cluster} for ${ms} ms`,
    });
    change();
  }
  return rounds;
}
