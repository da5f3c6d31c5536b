import { firstFew } from "@fleetward/shared/data/plural";
import type { VNode } from "preact";
import type { Approval, Fault, PlacementEntry, Rollout } from "../model.ts";
import { Badge, Card, Command, Prose } from "./marks.tsx";
import { Pager, usePage } from "./paging.tsx";
import { PanelLink } from "./panel.tsx";
import { PANEL_PAGE, type Subject } from "./place.ts";

const NAMED_MEMBERS = 4;

function place({ members }: Fault): string {
  return `on ${firstFew(members, NAMED_MEMBERS) || "the hub"}`;
}

export interface FaultRow extends Fault {
  /** Whose fault it is, where the list is about more than one thing. */
  owner?: { title: string; subject: Subject };
}

interface FaultsProps {
  title: string;
  rows: FaultRow[];
  /** By default, that of a card in the panel. */
  pageName?: string;
  /** Whose faults they are, where the rows name no owner. */
  placement?: string | undefined;
}

/** Leads to a placement's events and logs on each of the first few members. */
export function LogLinks({
  placement,
  members,
}: {
  placement?: string | undefined;
  members: string[];
}): VNode | null {
  if (placement === undefined || members.length === 0) return null;
  return (
    <p class="subject">
      {members.slice(0, NAMED_MEMBERS).map((member) => (
        <PanelLink
          key={member}
          to={{ placement, member, logs: "true" }}
          text={`Events and logs on ${member}`}
        />
      ))}
    </p>
  );
}

export function Faults({ title, rows, pageName, placement }: FaultsProps): VNode | null {
  const page = usePage(rows, 20, pageName ?? `${PANEL_PAGE}.${title.toLowerCase()}`);
  if (rows.length === 0) return null;
  // A message changes as counts do, so it is no part of a row's key: the row keeps the focus.
  const seen = new Map<string, number>();
  const keyOf = ({ owner, object, state }: FaultRow): string => {
    const key = [owner?.title, object, state].join();
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return `${key},${seen.get(key)}`;
  };
  return (
    <Card title={title}>
      <ul class="rows">
        {page.items.map((row) => (
          <li key={keyOf(row)} class="fault">
            <div>
              <Badge {...row} />
            </div>
            <div>
              <p class="subject">
                {row.owner && <PanelLink to={row.owner.subject} text={row.owner.title} />}{" "}
                {row.object && <code>{row.object}</code>} <span class="quiet">{place(row)}</span>
              </p>
              <p>
                <Prose text={row.message} />
              </p>
              <LogLinks
                placement={row.owner?.subject.placement ?? placement}
                members={row.tone === "away" ? [] : row.members}
              />
            </div>
          </li>
        ))}
      </ul>
      <Pager noun="problems" page={page} />
    </Card>
  );
}

export function Stages({ rollout }: { rollout: Rollout }): VNode {
  return (
    <>
      <p class="quiet">
        <Prose text={rollout.line} />
      </p>
      <ol class="stages">
        {rollout.stages.map((stage) => (
          <li key={stage.name}>
            <div class="spread">
              <strong>{stage.name}</strong> <Badge {...stage} />
            </div>
            <progress
              aria-label={`Healthy members of ${stage.name}`}
              value={stage.healthy}
              max={stage.members || 1}
            />
            <span class="quiet">
              {stage.updated} of {stage.members} updated, {stage.healthy} healthy
            </span>
          </li>
        ))}
      </ol>
    </>
  );
}

/** Shows each list whole, since a line that is scrolled out of sight would be approved unseen. */
export function Held({ lists, causes, command }: Approval): VNode {
  return (
    <>
      <div class="lists" role="group" aria-label="What approving does">
        {lists.map(([heading, ...lines]) => (
          <>
            <p>{heading}</p>
            {lines.length > 0 && <pre>{lines.join("\n")}</pre>}
          </>
        ))}
      </div>
      {causes.map((cause) => (
        <p key={cause} class="quiet">
          Why: <Prose text={cause} />
        </p>
      ))}
      <Command text={command} />
    </>
  );
}

interface PlacementListProps {
  of: "approvals" | "rollouts";
  placements: PlacementEntry[];
  /** Starts the name of its page number. */
  within: string;
}

/** A card of the placements' approvals, or of their rollouts. */
export function PlacementList({ of, placements, within }: PlacementListProps): VNode | null {
  const page = usePage(placements, 5, `${within}.${of}`);
  if (placements.length === 0) return null;
  return (
    <Card title={of === "approvals" ? "Waiting for approval" : "Rollouts"}>
      <ul class="rows">
        {page.items.map(({ key, title, approval, rollout }) => (
          <li key={key} class="stack">
            <PanelLink to={{ placement: key }} text={title} />
            {of === "approvals" && approval && <Held {...approval} />}
            {of === "rollouts" && rollout && <Stages rollout={rollout} />}
          </li>
        ))}
      </ul>
      <Pager noun={of} page={page} />
    </Card>
  );
}
