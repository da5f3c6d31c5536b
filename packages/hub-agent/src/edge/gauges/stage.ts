import {
  census,
  MEMBER_STATES,
  memberStanding,
  PLACEMENT_STATES,
  placementStanding,
  type Census,
  type PlacementStanding,
  type Standing,
} from "@fleetward/engine/status/standing";
import type { Suspension } from "@fleetward/shared/api/standstill";
import { isUnlocked } from "@fleetward/shared/api/unlock";
import { Index } from "@fleetward/shared/data/index";
import { parseNameKey } from "@fleetward/shared/kube/resource";
import { seriesGauge, type Sample } from "@fleetward/shared/runtime/metrics";
import type { Runtime } from "@fleetward/shared/runtime/ports";
import type { Notices } from "@fleetward/shared/runtime/table";
import type { Bindings } from "../../tables/bindings.ts";
import type { Reads } from "../../tables/reads.ts";

type Row = Standing & {
  key: string;
  noted?: boolean;
  labels: Record<string, string>;
  suspend: Suspension | undefined;
};
type Source<R> = (read: () => Census<R>, signal: AbortSignal) => void;
/** By the end of a gauge's name: its help, and its value for one row. A row without a value has no series. */
type Readings<R> = Record<string, [help: string, value: (row: R) => number | undefined]>;

/** The gauges of one kind of object. */
function gaugesOf<R extends Row>(kind: string, labelNames: string[], readings: Readings<R>): Source<R> {
  const byState = (counts: Map<string, number>): Sample<string>[] =>
    [...counts].map(([state, count]) => [{ state }, count]);
  const all = seriesGauge(`${kind}s`, `How many ${kind}s are in each state.`, ["state"]);
  const unlisted = seriesGauge(
    `${kind}s_unlisted`,
    `How many ${kind}s in each state have no series of their own.`,
    ["state"],
  );
  const states = seriesGauge(`${kind}_state`, `1 for a ${kind}'s present state and its reason.`, [
    ...labelNames,
    "state",
    "reason",
  ]);
  const others = Object.entries(readings).map(([name, [help, value]]) => ({
    value,
    add: seriesGauge(`${kind}_${name}`, help, labelNames),
  }));
  return (read, signal) => {
    all(() => byState(read().all), signal);
    unlisted(() => byState(read().unlisted), signal);
    states(() => read().listed.map(({ labels, state, reason }) => [{ ...labels, state, reason }, 1]), signal);
    for (const { value, add } of others)
      add(function* () {
        for (const row of read().listed) {
          const reading = value(row);
          if (reading !== undefined) yield [row.labels, reading];
        }
      }, signal);
  };
}

const SUSPENDED: Readings<Row> = {
  suspended_timestamp_seconds: [
    "While it is suspended: since when.",
    ({ suspend }) => suspend && Date.parse(suspend.at) / 1000,
  ],
};

// Prometheus gives every series the `namespace` of the pod that it scraped, and would rename a label of that name.
const placementGauges = gaugesOf<Row & PlacementStanding>("placement", ["placement_namespace", "placement"], {
  ready: ["1 if the placement is Ready.", ({ state }) => Number(state === "ready")],
  members: ["How many members the placement picks.", ({ members }) => members],
  ready_members: ["How many of them run its objects in good health.", ({ readyMembers }) => readyMembers],
  displaced: [
    "1 while the work is off a preferred member, or left one as unhealthy within a day.",
    ({ isDisplaced }) => (isDisplaced ? 1 : undefined),
  ],
  ...SUSPENDED,
});

const memberGauges = gaugesOf<Row & { unlocked: number }>("member", ["member"], {
  ready: [
    "1 if the member is connected and can read its cluster. A declared member has no series.",
    ({ state }) => (state === "declared" ? undefined : Number(state === "ready" || state === "unguarded")),
  ],
  unlocked_placements: [
    "While any are unlocked on the member: how many.",
    ({ unlocked }) => unlocked || undefined,
  ],
  ...SUSPENDED,
});

/** Works a value out when it is first read after a change to one of the tables. */
function lazily<T>(tables: Notices<unknown>[], compute: () => T): () => T {
  let value: T | undefined;
  for (const table of tables) table.onChange(() => (value = undefined));
  return () => (value ??= compute());
}

/** By member, the placements that are unlocked there. It is kept in step, so that no scrape visits the bindings. */
function trackUnlocked(bindings: Bindings): Index<string> {
  const unlocked = new Index<string>();
  for (const key of bindings.placements())
    for (const binding of bindings.of(key)) unlocked.set(binding.spec.member, key, isUnlocked(binding));
  bindings.onChange(({ member, placement, after }) => unlocked.set(member, placement, isUnlocked(after)));
  return unlocked;
}

/** Exports the state of the fleet while this replica leads. At most `limit` placements and as many members are named. */
export function startGauges({ signal }: Runtime, tables: Reads<"standings" | "links">, limit: number): void {
  const { placements, standings, members, links, bindings } = tables;
  const unlockedOn = trackUnlocked(bindings);
  const placementCensus = lazily([placements, standings], () => {
    const rows = [...new Set([...placements.keys(), ...standings.keys()])].flatMap(
      (key): (Row & PlacementStanding)[] => {
        const [placement, last] = [placements.get(key), standings.get(key)];
        const { name, namespace = "" } = parseNameKey(key);
        const labels = { placement_namespace: namespace, placement: name };
        if (!placement) return last?.isRemoval ? [{ ...last, key, labels, suspend: undefined }] : [];
        const { suspend } = placement.spec;
        const standing = placementStanding(placement, last);
        return [{ ...standing, key, labels, suspend, noted: Boolean(suspend ?? standing.isDisplaced) }];
      },
    );
    return census(rows, PLACEMENT_STATES, limit);
  });
  const memberCensus = lazily([members.cache, links, bindings], () => {
    const rows = [...members.cache.values()].map((member) => {
      const [key, { suspend }] = [member.metadata.name, member.spec];
      const unlocked = unlockedOn.get(key).size;
      const extras = { suspend, unlocked, noted: Boolean(suspend) || unlocked > 0 };
      return {
        ...memberStanding(member, links.get(key) !== undefined),
        key,
        labels: { member: key },
        ...extras,
      };
    });
    return census(rows, MEMBER_STATES, limit);
  });
  placementGauges(placementCensus, signal);
  memberGauges(memberCensus, signal);
}
