import type { VNode } from "preact";
import type { Cell, MemberEntry } from "../model.ts";
import { NoMatches, NoMembers } from "./absence.tsx";
import { useFilter, useSwitch } from "./address.ts";
import { Field, Toggle } from "./fields.tsx";
import { matches, needsAttention, type Fleet } from "./fleet.ts";
import { Badge } from "./marks.tsx";
import { Pager, usePage } from "./paging.tsx";
import { PanelLink } from "./panel.tsx";
import { PAGE } from "./place.ts";
import { Table } from "./table.tsx";

function Row({ member, placed }: { member: MemberEntry; placed: Cell[] }): VNode {
  const { name, labels } = member;
  const ready = placed.filter(({ tone }) => tone === "ok");
  return (
    <tr>
      <th scope="row">
        <PanelLink to={{ member: name }} text={name} />
      </th>
      <td>
        <Badge {...member} />
        {member.standstills.map((one) => (
          <span key={one.state}>
            {" "}
            <Badge {...one} />
          </span>
        ))}
      </td>
      <td>{placed.length > 0 ? `${ready.length} of ${placed.length}` : "–"}</td>
      <td>{member.kubernetesVersion ?? "–"}</td>
      <td>{member.nodes ?? "–"}</td>
      <td>{member.agentVersion ?? "–"}</td>
      <td class="labels">
        {labels.length > 0 ? labels.map((label) => <code key={label}>{label}</code>) : "–"}
      </td>
      <td>{member.taints || "–"}</td>
    </tr>
  );
}

export function Members({ fleet }: { fleet: Fleet }): VNode {
  const [filter, setFilter] = useFilter("filter");
  const [problemsOnly, setProblemsOnly] = useSwitch("problems");
  const cells = Map.groupBy(
    fleet.placements.flatMap((placement) => placement.cells),
    ({ member }) => member,
  );
  const shown = fleet.members.filter(
    (member) =>
      matches(filter, [
        member.name,
        member.state,
        ...member.standstills.map(({ state }) => state),
        ...member.labels,
      ]) &&
      (!problemsOnly ||
        [member, ...member.standstills, ...(cells.get(member.name) ?? [])].some(needsAttention)),
  );
  const page = usePage(shown, 50, PAGE);
  if (fleet.members.length === 0) return <NoMembers hub={fleet.hub} />;
  return (
    <div class="card">
      <div class="toolbar">
        <Field label="Filter members" hint="name, label or state" value={filter} set={setFilter} />
        <Toggle label="Problems only" value={problemsOnly} set={setProblemsOnly} />
        <Pager noun="members" page={page} />
      </div>
      {shown.length === 0 ? (
        <NoMatches />
      ) : (
        <Table
          label="Members"
          columns={["Name", "State", "Placements ready", "Kubernetes", "Nodes", "Agent", "Labels", "Taints"]}
        >
          {page.items.map((member) => (
            <Row key={member.name} member={member} placed={cells.get(member.name) ?? []} />
          ))}
        </Table>
      )}
    </div>
  );
}
