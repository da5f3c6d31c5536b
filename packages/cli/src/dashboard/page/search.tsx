import { counted } from "@fleetward/shared/data/plural";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { SearchPage } from "../../inventory/types.ts";
import { Field } from "./fields.tsx";
import { Badge, Banner, Empty } from "./marks.tsx";
import { Steps } from "./paging.tsx";
import { Table } from "./table.tsx";

const FIELDS = [
  ["kind", "Kind", "pods"],
  ["name", "Name contains", "web"],
  ["image", "Image contains", "nginx:1.27"],
  ["namespace", "Namespace", "all"],
  ["labels", "Label selector", "app=shop"],
  ["fields", "Field selector", "status.phase=Pending"],
  ["members", "Members", "all"],
] as const;

type Query = Record<string, string>;

interface Result {
  query: Query;
  /** The `continue` of each page up to this one. */
  trail: string[];
  page: SearchPage;
}

async function ask<T>(path: string, signal?: AbortSignal): Promise<T> {
  const response = await fetch(path, { signal }).catch(() => {
    throw new Error("`fleetward dashboard` does not answer; check that it is still running");
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as T;
}

function Rows({ page: { columns, rows } }: { page: SearchPage }): VNode {
  if (rows.length === 0) {
    return (
      <Empty
        title="No objects match"
        detail="Try fewer filters. A member shares only the kinds in its `spec.inventory`."
      />
    );
  }
  const namespaced = rows.some(({ namespace }) => namespace);
  return (
    <Table label="Results" columns={["Member", ...(namespaced ? ["Namespace"] : []), "Name", ...columns]}>
      {rows.map(({ member, stale, namespace, name, cells }) => (
        <tr key={[member, namespace, name].join("/")}>
          <td>
            {member} {stale && <Badge tone="away" state="Stale" />}
          </td>
          {namespaced && <td>{namespace}</td>}
          <th scope="row">{name}</th>
          {cells.map((cell) => (
            <td>{cell}</td>
          ))}
        </tr>
      ))}
    </Table>
  );
}

export function Search({
  namespace = "",
  visible,
}: {
  namespace: string | undefined;
  visible: boolean;
}): VNode {
  const [query, setQuery] = useState<Query>({ kind: "pods", namespace });
  const [kinds, setKinds] = useState<string[]>([]);
  const [result, setResult] = useState<Result>();
  const [failure, setFailure] = useState<string>();
  const [busy, setBusy] = useState(false);
  const latest = useRef<AbortController>(null);
  useEffect(() => {
    // The kinds are only suggestions. A search says why the inventory cannot be read.
    if (visible) ask<string[]>("kinds").then(setKinds, () => setKinds([]));
  }, [visible]);

  async function load(asked: Query, trail: string[]): Promise<void> {
    latest.current?.abort();
    const { signal } = (latest.current = new AbortController());
    setBusy(true);
    try {
      const parameters = new URLSearchParams({ ...asked, continue: trail.at(-1) ?? "" });
      setResult({ query: asked, trail, page: await ask(`search?${parameters.toString()}`, signal) });
      setFailure(undefined);
    } catch (error) {
      if (signal.aborted) return;
      setResult(undefined);
      setFailure(error instanceof Error ? error.message : String(error));
    }
    setBusy(false);
  }

  const submit = (event: Event): void => {
    event.preventDefault();
    void load(query, []);
  };
  const next = result?.page.continue;
  return (
    <div class="card" hidden={!visible} aria-busy={busy}>
      <form class="toolbar search" role="search" onSubmit={submit}>
        {FIELDS.map(([name, label, hint]) => (
          <Field
            key={name}
            label={label}
            hint={hint}
            list={name === "kind" ? "kinds" : undefined}
            value={query[name] ?? ""}
            set={(value) => setQuery((before) => ({ ...before, [name]: value }))}
          />
        ))}
        <datalist id="kinds">
          {kinds.map((kind) => (
            <option key={kind} value={kind} />
          ))}
        </datalist>
        <button class="primary">{busy ? "Searching…" : "Search"}</button>
      </form>
      {failure !== undefined && <Banner tone="bad" title="The search failed" detail={failure} />}
      {!result && failure === undefined && (
        <Empty
          title="Search every member at once"
          detail="Give any kind that kubectl knows. To see where an image runs, search pods by a part of its name."
        />
      )}
      {result && <Rows page={result.page} />}
      {result && (
        <div class="foot">
          <p class="quiet">
            {result.page.rows.some(({ stale }) => stale) &&
              "A stale row is the last that the hub heard from its member."}
          </p>
          <Steps
            noun="results"
            text={`Page ${result.trail.length + 1}, ${counted(result.page.rows.length, "object")}`}
            back={result.trail.length > 0 && (() => void load(result.query, result.trail.slice(0, -1)))}
            on={!!next && (() => void load(result.query, [...result.trail, next]))}
          />
        </div>
      )}
    </div>
  );
}
