import type { VNode } from "preact";
import { NoMatches, NoMembers } from "./absence.tsx";
import { useFilter, useSwitch } from "./address.ts";
import { Field, Toggle } from "./fields.tsx";
import { matches, needsAttention, type ViewProps } from "./fleet.ts";
import { Badge } from "./marks.tsx";
import { Pager, usePage } from "./paging.tsx";
import { PAGE } from "./place.ts";
import { Table } from "./table.tsx";

export function Members({ fleet, open }: ViewProps): VNode {
  const [filter, setFilter] = useFilter("filter");
  const [problemsOnly, setProblemsOnly] = useSwitch("problems");
  const cells = Map.groupBy(
    fleet.placements.flatMap((placement) => placement.cells),
    ({ member }) => member,
  );
  const shown = fleet.members.filter(
    (member) =>
      matches(filter, [member.name, member.state, ...member.labels]) &&
      (!problemsOnly || [member, ...(cells.get(member.name) ?? [])].some(needsAttention)),
  );
  const page = usePage(shown, 50, PAGE);
  if (fleet.members.length === 0) {
    return (
      <div class="card">
        <NoMembers hub={fleet.hub} />
      </div>
    );
  }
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
          {page.items.map((member) => {
            const placed = cells.get(member.name) ?? [];
            return (
              <tr key={member.name}>
                <th scope="row">
                  <button class="link" onClick={() => open({ member: member.name })}>
                    {member.name}
                  </button>
                </th>
                <td>
                  <Badge {...member} />
                </td>
                <td>
                  {placed.length > 0
                    ? `${placed.filter(({ tone }) => tone === "ok").length} of ${placed.length}`
                    : "–"}
                </td>
                <td>{member.kubernetesVersion ?? "–"}</td>
                <td>{member.nodes ?? "–"}</td>
                <td>{member.agentVersion ?? "–"}</td>
                <td class="labels">
                  {member.labels.length > 0
                    ? member.labels.map((label) => <code key={label}>{label}</code>)
                    : "–"}
                </td>
                <td>{member.taints || "–"}</td>
              </tr>
            );
          })}
        </Table>
      )}
    </div>
  );
}
