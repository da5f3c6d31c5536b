import type { VNode } from "preact";
import type { Cell, Fault, PlacementEntry, Verdict } from "../model.ts";
import { usePlace } from "./address.ts";
import { EventsAndLogs } from "./evidence.tsx";
import { needsAttention, type Fleet } from "./fleet.ts";
import { Badge, Card, Empty, Prose } from "./marks.tsx";
import { Pager, usePage } from "./paging.tsx";
import { Panel } from "./panel.tsx";
import { PANEL_PAGE } from "./place.ts";
import { Faults, Held, LogLinks, PlacementList, Stages } from "./reports.tsx";
import { Table } from "./table.tsx";

interface OfPlacementProps {
  fleet: Fleet;
  placement: PlacementEntry;
  member: string | undefined;
  withLogs: boolean;
}

function faultsOn(member: string | undefined, faults: Fault[]): Fault[] {
  if (member === undefined) return faults;
  return faults.flatMap((fault) => {
    if (fault.members.length === 0) return fault;
    return fault.members.includes(member) ? { ...fault, members: [member] } : [];
  });
}

function Summary({ verdict }: { verdict: Verdict }): VNode {
  return (
    <p>
      <Badge {...verdict} /> <Prose text={verdict.message} />
    </p>
  );
}

type NamedCell = Cell & { name: string };

function Counts({ noun, cells }: { noun: "Member" | "Placement"; cells: NamedCell[] }): VNode | null {
  const worstFirst = [...cells.filter(needsAttention), ...cells.filter((cell) => !needsAttention(cell))];
  const page = usePage(worstFirst, 20, PANEL_PAGE);
  if (cells.length === 0) return null;
  const hasReplicas = cells.some(({ replicas }) => replicas?.wanted);
  return (
    <div class="card">
      <Table
        label={`${noun}s`}
        columns={[noun, "State", "Objects", "Applied", "Healthy", ...(hasReplicas ? ["Replicas"] : [])]}
      >
        {page.items.map((cell) => (
          <tr key={cell.name}>
            <th scope="row">{cell.name}</th>
            <td>
              <Badge {...cell} />
              {cell.lastReport && <p class="quiet">{cell.lastReport}</p>}
            </td>
            <td>{cell.objects ?? "–"}</td>
            <td>{cell.applied ?? "–"}</td>
            <td>{cell.healthy ?? "–"}</td>
            {hasReplicas && (
              <td>{cell.replicas ? `${cell.replicas.ready} of ${cell.replicas.wanted}` : "–"}</td>
            )}
          </tr>
        ))}
      </Table>
      <Pager noun={`${noun.toLowerCase()}s`} page={page} />
    </div>
  );
}

function OfPlacement({ fleet, placement, member, withLogs }: OfPlacementProps): VNode {
  const cells = placement.cells.filter((cell) => member === undefined || cell.member === member);
  const verdict = member === undefined ? placement : cells[0];
  if (!verdict)
    return (
      <Empty
        title="Not placed on this member"
        detail="`fleetward explain` says why each member is picked or not."
      />
    );
  const linked = member === undefined ? placement.key : undefined;
  const overrides = fleet.overrides.filter((override) => override.placements.includes(placement.key));
  return (
    <>
      <Summary verdict={verdict} />
      {member === undefined && placement.replicas && <p>Replicas: {placement.replicas}</p>}
      <Faults title="Problems" rows={faultsOn(member, placement.faults)} placement={linked} />
      {member !== undefined && withLogs && (
        <EventsAndLogs key={`${placement.key} ${member}`} placement={placement} member={member} />
      )}
      {member !== undefined && !withLogs && <LogLinks placement={placement.key} members={[member]} />}
      <Faults title="Unlocks" rows={faultsOn(member, placement.unlocks)} />
      <Faults title="Moves" rows={faultsOn(member, placement.moves)} />
      <Faults title="Warnings" rows={faultsOn(member, placement.warnings)} />
      <Faults title="In progress" rows={faultsOn(member, placement.progressing)} placement={linked} />
      {placement.approval && (
        <Card title="Waiting for approval">
          <div class="stack">
            <Held {...placement.approval} />
          </div>
        </Card>
      )}
      {placement.rollout && (
        <Card title="Rollout">
          <div class="stack">
            <Stages rollout={placement.rollout} />
          </div>
        </Card>
      )}
      {overrides.map(({ title, faults }) => (
        <Faults
          key={title}
          title={title}
          rows={faultsOn(
            member,
            faults.filter((fault) => fault.placement === placement.key),
          )}
        />
      ))}
      <Faults title="Notes" rows={faultsOn(member, placement.notes)} />
      <Counts noun="Member" cells={cells.map((cell) => ({ ...cell, name: cell.member }))} />
      {overrides.length > 0 && (
        <p class="quiet">Changed by {overrides.map(({ title }) => title).join(", ")}.</p>
      )}
    </>
  );
}

function OfMember({ fleet, name }: { fleet: Fleet; name: string }): VNode {
  const member = fleet.members.find((item) => item.name === name);
  const problems = fleet.placements.flatMap(({ key, title, faults }) => {
    const owner = { title, subject: { placement: key, member: name } };
    return faults.flatMap((fault) =>
      fault.members.includes(name) ? { ...fault, members: [name], owner } : [],
    );
  });
  const cells = fleet.placements.flatMap(({ key, cells: all }) =>
    all.filter((cell) => cell.member === name).map((cell) => ({ ...cell, name: key })),
  );
  const waiting = fleet.placements.filter(({ approval }) => approval?.members.includes(name));
  if (!member && cells.length === 0 && fleet.hub.members === "read")
    return <Empty title="The hub has no such member now" />;
  return (
    <>
      {member && <Summary verdict={member} />}
      {member?.standstills.map((one) => (
        <Summary key={one.state} verdict={one} />
      ))}
      <Faults title="Problems" rows={problems} />
      <PlacementList of="approvals" placements={waiting} within={PANEL_PAGE} />
      <Counts noun="Placement" cells={cells} />
      <Faults title="Inventory" rows={member?.unshared ?? []} />
      {cells.length === 0 && <Empty title="No placement shown here uses this member" />}
    </>
  );
}

/** The panel on the placement or the member that the address names, if it names either. */
export function Details({ fleet }: { fleet: Fleet }): VNode | null {
  const { placement: key, member, logs } = usePlace().params;
  if (key === undefined && member === undefined) return null;
  const placement = fleet.placements.find((item) => item.key === key);
  const title =
    key === undefined ? `Member ${member}` : `${placement?.title ?? key}${member ? ` on ${member}` : ""}`;
  return (
    <Panel title={title}>
      {key === undefined && <OfMember fleet={fleet} name={member ?? ""} />}
      {placement && (
        <OfPlacement fleet={fleet} placement={placement} member={member} withLogs={logs === "true"} />
      )}
      {key !== undefined && !placement && <Empty title="The hub has no such placement now" />}
    </Panel>
  );
}
