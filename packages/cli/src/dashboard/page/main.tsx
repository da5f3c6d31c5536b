import { render, type VNode } from "preact";
import { useEffect } from "preact/hooks";
import { go, linkTo, usePlace } from "./address.ts";
import { Details } from "./details.tsx";
import { useFleet, type Subject } from "./fleet.ts";
import { Grid } from "./grid.tsx";
import { Badge, Banner, Empty } from "./marks.tsx";
import { Members } from "./members.tsx";
import { Overview } from "./overview.tsx";
import { VIEWS, withPanel } from "./place.ts";
import { Search } from "./search.tsx";
import { unvouched } from "./unknown.ts";

function open(subject: Subject): void {
  go((from) => withPanel(from, { ...subject }));
}

function App(): VNode {
  const { fleet, lost } = useFleet();
  const { view, params } = usePlace();
  const { placement, member } = params;
  useEffect(() => {
    document.title = `${view} · Fleetward`;
  }, [view]);

  const hub = fleet?.hub;
  const props = fleet && !fleet.hub.loading && { fleet: lost ? unvouched(fleet) : fleet, open };
  return (
    <>
      <header>
        <span class="brand">
          <img src="/dashboard.svg" alt="" width={26} height={26} /> Fleetward
        </span>
        <nav aria-label="Views">
          {VIEWS.map((name) => (
            <a key={name} href={linkTo(name)} aria-current={name === view ? "page" : undefined}>
              {name}
            </a>
          ))}
        </nav>
        <span class="quiet where">
          {hub?.server}
          {hub?.namespace && ` · namespace ${hub.namespace}`}
        </span>
        <span role="status">
          {(lost && fleet) || hub?.stale ? (
            <Badge tone="away" state="Out of date" />
          ) : (
            props && <Badge tone="ok" state="Live" />
          )}
        </span>
      </header>
      <main>
        {lost && !fleet && (
          <Banner
            tone="waiting"
            title="Open your own dashboard first"
            detail="This address holds no access. Run `fleetward dashboard 'ADDRESS'` with it, and open the address that the command prints."
          />
        )}
        {lost && fleet && (
          <Banner
            tone="bad"
            title="Disconnected from the dashboard command"
            detail="Nothing here is updated any more. If `fleetward dashboard` has stopped, run it again and open the new address."
          />
        )}
        <>
          {hub?.notices.map((notice) => (
            <Banner key={notice.title} {...notice} />
          ))}
        </>
        {!props && !lost && <Empty title="Reading the hub…" />}
        {props && view !== "Overview" && <h1>{view}</h1>}
        {props && view === "Overview" && <Overview {...props} />}
        {props && view === "Placements" && <Grid {...props} />}
        {props && view === "Members" && <Members {...props} />}
        {props && view === "Search" && <Search fleet={props.fleet} />}
      </main>
      {props && (placement ?? member) && <Details {...props} subject={{ placement, member }} />}
    </>
  );
}

render(<App />, document.querySelector("#app") ?? document.body);
