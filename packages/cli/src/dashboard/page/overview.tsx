import { counted } from "@fleetward/shared/data/plural";
import type { VNode } from "preact";
import type { Tone } from "../model.ts";
import { NoMembers, NoPlacements } from "./absence.tsx";
import { needsAttention, type Fleet, type ViewProps } from "./fleet.ts";
import { Card, Icon } from "./marks.tsx";
import { Pager, usePage } from "./paging.tsx";
import { PAGE } from "./place.ts";
import { Approvals, Faults, Stages, type FaultRow } from "./reports.tsx";

const WORST_FIRST: Tone[] = ["bad", "away", "waiting"];

function problemsOf({ members, placements, overrides }: Fleet): FaultRow[] {
  const troubled = Map.groupBy(members.filter(needsAttention), ({ state }) => state);
  const rows: FaultRow[] = [
    // An outage of many members is one row, so that it does not bury the rest.
    ...[...troubled.values()].flatMap((group) =>
      group.slice(0, 1).map((first) => ({
        ...first,
        members: group.map(({ name }) => name),
        message: group.length > 1 ? `For example, ${first.message}` : first.message,
        owner:
          group.length > 1
            ? { title: counted(group.length, "member"), subject: {} }
            : { title: `Member ${first.name}`, subject: { member: first.name } },
      })),
    ),
    ...placements.flatMap(({ key, title, faults, approval }) =>
      faults
        .filter(({ tone }) => !(approval && tone === "waiting"))
        .map((fault) => ({ ...fault, owner: { title, subject: { placement: key } } })),
    ),
    ...members.flatMap(({ name, unshared }) =>
      unshared.map((fault) => ({ ...fault, owner: { title: "Inventory", subject: { member: name } } })),
    ),
    ...overrides.flatMap(({ title, placement, faults }) =>
      faults.map((fault) => ({ ...fault, owner: { title, subject: { placement } } })),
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

export function Overview({ fleet, open }: ViewProps): VNode {
  const { hub, members, placements } = fleet;
  const problems = problemsOf(fleet);
  const approvals = placements.filter(({ approval }) => approval);
  const rollouts = usePage(
    placements.filter(({ rollout }) => rollout && !rollout.finished),
    5,
    `${PAGE}.rollouts`,
  );
  const [tone, text] = headline(fleet, problems.length, approvals.length);
  const ready = (all: { tone: Tone }[], access: string): number | undefined =>
    all.length > 0 || access === "read" ? all.filter((item) => item.tone === "ok").length : undefined;
  const known = placements.length > 0 || hub.placements === "read";
  const link = (key: string, title: string): VNode => (
    <button class="link" onClick={() => open({ placement: key })}>
      {title}
    </button>
  );
  return (
    <>
      <h1 aria-live="polite">
        <Icon tone={tone} /> {text}
      </h1>
      <dl class="tiles">
        <Tile label="Members ready" value={ready(members, hub.members)} of={members.length} />
        <Tile label="Placements ready" value={ready(placements, hub.placements)} of={placements.length} />
        <Tile label="Unfinished rollouts" value={known && !hub.stale ? rollouts.total : undefined} />
        <Tile label="Waiting for approval" value={known ? approvals.length : undefined} />
      </dl>
      {problems.length > 0 && (
        <Card title="Problems">
          <Faults
            rows={problems}
            pageName={PAGE}
            open={(subject) =>
              subject.member || subject.placement ? open(subject) : location.assign("#members")
            }
          />
        </Card>
      )}
      <div class="columns">
        <Approvals placements={approvals} pageName={`${PAGE}.approvals`} open={open} />
        {rollouts.total > 0 && (
          <Card title="Rollouts">
            <ul class="rows">
              {rollouts.items.map(({ key, title, rollout }) => (
                <li key={key} class="stack">
                  {link(key, title)}
                  {rollout && <Stages rollout={rollout} />}
                </li>
              ))}
            </ul>
            <Pager noun="rollouts" page={rollouts} />
          </Card>
        )}
      </div>
      {placements.length === 0 && (
        <div class="card">
          {members.length === 0 && hub.members === "read" ? (
            <NoMembers hub={hub} />
          ) : (
            <NoPlacements hub={hub} />
          )}
        </div>
      )}
    </>
  );
}
