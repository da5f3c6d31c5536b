import type { VNode } from "preact";
import type { Fault, PlacementEntry, Rollout } from "../model.ts";
import type { Subject } from "./fleet.ts";
import { Badge, Command, Prose } from "./marks.tsx";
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

export function Faults({ rows, open }: { rows: FaultRow[]; open?: (subject: Subject) => void }): VNode {
  const page = usePage(rows, 20);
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

export function Approval({
  removal,
  withheld,
  move: [moveHeading, ...claims],
  stage,
  command,
}: NonNullable<PlacementEntry["approval"]>): VNode {
  return (
    <>
      {stage && <p>{stage}</p>}
      {removal.length > 0 && (
        <>
          <p>This removal is held. The objects keep running until you approve it or they match again.</p>
          <pre tabIndex={0} role="group" aria-label="Held removal">
            {removal.join("\n")}
          </pre>
        </>
      )}
      {withheld.length > 0 && (
        <>
          <p>An Override that kept something back is gone or no longer matches. Approving will:</p>
          <pre tabIndex={0} role="group" aria-label="Withheld objects">
            {withheld.join("\n")}
          </pre>
        </>
      )}
      {moveHeading && (
        <>
          <p>{moveHeading}</p>
          <pre tabIndex={0} role="group" aria-label="Claims that stay behind">
            {claims.join("\n")}
          </pre>
        </>
      )}
      <Command text={command} />
    </>
  );
}
