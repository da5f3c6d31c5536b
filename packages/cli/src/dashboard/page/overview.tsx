import { counted } from "@fleetward/shared/data/plural";
import type { VNode } from "preact";
import type { MemberEntry, Tone } from "../model.ts";
import { NoMembers, NoPlacements } from "./absence.tsx";
import { needsAttention, type Fleet } from "./fleet.ts";
import { Icon } from "./marks.tsx";
import { PAGE } from "./place.ts";
import { Faults, PlacementList, type FaultRow } from "./reports.tsx";

const WORST_FIRST: Tone[] = ["bad", "away", "waiting"];

/** An outage of many members is one row, so that it does not bury the rest. */
function outageOf([first, ...others]: [MemberEntry, ...MemberEntry[]]): FaultRow {
  const members = [first, ...others].map(({ name }) => name);
  if (others.length === 0)
    return { ...first, members, owner: { title: `Member ${first.name}`, subject: { member: first.name } } };
  const owner = { title: counted(members.length, "member"), subject: {} };
  return { ...first, members, message: `For example, ${first.message}`, owner };
}

function problemsOf({ members, placements, overrides }: Fleet): FaultRow[] {
  const troubled = Map.groupBy(members.filter(needsAttention), ({ state }) => state);
  const rows: FaultRow[] = [
    ...troubled.values().map((group) => outageOf(group as [MemberEntry])),
    ...placements.flatMap(({ key, title, faults, approval }) =>
      faults
        .filter(({ tone }) => !(approval && tone === "waiting"))
        .map((fault) => ({ ...fault, owner: { title, subject: { placement: key } } })),
    ),
    ...members.flatMap(({ name, unshared }) =>
      unshared.map((fault) => ({ ...fault, owner: { title: "Inventory", subject: { member: name } } })),
    ),
    ...overrides.flatMap(({ title, faults }) =>
      faults.map(({ placement, ...fault }) => ({
        ...fault,
        owner: { title, subject: placement ? { placement } : {} },
      })),
    ),
  ];
  return WORST_FIRST.flatMap((tone) => rows.filter((row) => row.tone === tone));
}

function headline({ hub, placements }: Fleet, problems: number, approvals: number): [Tone, string] {
  if (hub.stale) return ["away", "The state of the fleet is unknown"];
  const waits = approvals > 0 ? [`${counted(approvals, "approval")} waiting`] : [];
  if (problems > 0) return ["bad", [counted(problems, "problem"), ...waits].join(", ")];
  if (approvals > 0) return ["waiting", waits.join()];
  if (hub.placements !== "read" && placements.length === 0)
    return ["away", "The state of the fleet is unknown"];
  if (hub.notices.length > 0) return ["away", "No problems in what you may see"];
  const busy = placements.filter(({ tone }) => tone === "busy").length;
  return busy > 0
    ? ["busy", `No problems, ${counted(busy, "placement")} in progress`]
    : ["ok", "No problems"];
}

function Tile({ label, value, of }: { label: string; value: number | undefined; of?: number }): VNode {
  return (
    <div class="tile">
      <dt>{label}</dt>
      <dd>
        {value ?? "–"} {value !== undefined && of !== undefined && <span class="quiet">of {of}</span>}
      </dd>
    </div>
  );
}

export function Overview({ fleet }: { fleet: Fleet }): VNode {
  const { hub, members, placements } = fleet;
  const problems = problemsOf(fleet);
  const approvals = placements.filter(({ approval }) => approval);
  const rollouts = placements.filter(({ rollout }) => rollout && !rollout.finished);
  const [tone, text] = headline(fleet, problems.length, approvals.length);
  const ready = (all: { tone: Tone }[], access: string): number | undefined =>
    all.length > 0 || access === "read" ? all.filter((item) => item.tone === "ok").length : undefined;
  const known = placements.length > 0 || hub.placements === "read";
  const joined = members.filter(({ state }) => state !== "NotJoined");
  const isUnjoined = members.length === 0 && hub.members === "read";
  return (
    <>
      <h1 aria-live="polite">
        <Icon tone={tone} /> {text}
      </h1>
      <dl class="tiles">
        <Tile label="Members ready" value={ready(members, hub.members)} of={joined.length} />
        <Tile label="Placements ready" value={ready(placements, hub.placements)} of={placements.length} />
        <Tile label="Unfinished rollouts" value={known && !hub.stale ? rollouts.length : undefined} />
        <Tile label="Waiting for approval" value={known ? approvals.length : undefined} />
      </dl>
      <Faults title="Problems" rows={problems} pageName={PAGE} />
      <div class="columns">
        <PlacementList of="approvals" placements={approvals} within={PAGE} />
        <PlacementList of="rollouts" placements={rollouts} within={PAGE} />
      </div>
      {placements.length === 0 && (isUnjoined ? <NoMembers hub={hub} /> : <NoPlacements hub={hub} />)}
    </>
  );
}
