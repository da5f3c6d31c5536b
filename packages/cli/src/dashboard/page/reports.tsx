import type { VNode } from "preact";
import type { Approval, Fault, PlacementEntry, Rollout } from "../model.ts";
import type { Subject } from "./fleet.ts";
import { Badge, Card, Command, Prose } from "./marks.tsx";
import { Pager, usePage } from "./paging.tsx";

const NAMED_MEMBERS = 4;

export interface FaultRow extends Fault {
  /** Whose fault it is, where the list is about more than one thing. */
  owner?: { title: string; subject: Subject };
}

function place({ members }: Fault): string {
  const more = members.length - NAMED_MEMBERS;
  return `on ${members.slice(0, NAMED_MEMBERS).join(", ") || "the hub"}${more > 0 ? ` and ${more} more` : ""}`;
}

export function Faults({
  rows,
  pageName,
  open,
}: {
  rows: FaultRow[];
  pageName: string;
  open?: (subject: Subject) => void;
}): VNode {
  const page = usePage(rows, 20, pageName);
  // A message changes as counts do, so it is no part of a row's key: the row keeps the focus.
  const seen = new Map<string, number>();
  const keyOf = ({ owner, object, state }: FaultRow): string => {
    const key = [owner?.title, object, state].join();
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return `${key},${seen.get(key)}`;
  };
  return (
    <>
      <ul class="rows">
        {page.items.map((row) => (
          <li key={keyOf(row)} class="fault">
            <div>
              <Badge {...row} />
            </div>
            <div>
              <p class="subject">
                {row.owner && (
                  <button class="link" onClick={() => open?.(row.owner?.subject ?? {})}>
                    {row.owner.title}
                  </button>
                )}{" "}
                {row.object && <code>{row.object}</code>} <span class="quiet">{place(row)}</span>
              </p>
              <p>
                <Prose text={row.message} />
              </p>
            </div>
          </li>
        ))}
      </ul>
      <Pager noun="problems" page={page} />
    </>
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

export function Approvals({
  placements,
  pageName,
  open,
}: {
  placements: PlacementEntry[];
  pageName: string;
  open: (subject: Subject) => void;
}): VNode | null {
  const page = usePage(placements, 5, pageName);
  if (placements.length === 0) return null;
  return (
    <Card title="Waiting for approval">
      <ul class="rows">
        {page.items.map(({ key, title, approval }) => (
          <li key={key} class="stack">
            <button class="link" onClick={() => open({ placement: key })}>
              {title}
            </button>
            {approval && <Held {...approval} />}
          </li>
        ))}
      </ul>
      <Pager noun="approvals" page={page} />
    </Card>
  );
}
