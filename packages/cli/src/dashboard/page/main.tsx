import { render, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Details } from "./details.tsx";
import { useFleet, type Subject } from "./fleet.ts";
import { Grid } from "./grid.tsx";
import { Badge, Banner, Empty } from "./marks.tsx";
import { Members } from "./members.tsx";
import { Overview } from "./overview.tsx";
import { Search } from "./search.tsx";

const VIEWS = ["Overview", "Placements", "Members", "Search"] as const;
type View = (typeof VIEWS)[number];

const linkTo = (view: View): string => `#${view.toLowerCase()}`;
const currentView = (): View => VIEWS.find((view) => linkTo(view) === location.hash) ?? "Overview";

function App(): VNode {
  const { fleet, lost } = useFleet();
  const [view, setView] = useState(currentView);
  const [subject, open] = useState<Subject>();
  useEffect(() => {
    const follow = (): void => setView(currentView());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  useEffect(() => {
    document.title = `${view} · Fleetward`;
  }, [view]);

  const hub = fleet?.hub;
  const props = fleet &&
    !fleet.hub.loading && {
      fleet: { ...fleet, hub: { ...fleet.hub, stale: lost || fleet.hub.stale } },
      open,
    };
  return (
    <>
      <header>
        <span class="brand">
          <img src="dashboard.svg" alt="" width={26} height={26} /> Fleetward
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
          {lost || hub?.stale ? (
            <Badge tone="away" state="Out of date" />
          ) : (
            props && <Badge tone="ok" state="Live" />
          )}
        </span>
      </header>
      <main>
        {lost && (
          <Banner
            tone="bad"
            title="Disconnected from the dashboard command"
            detail="This is the last known state. If `fleetward dashboard` has stopped, run it again and open the new address."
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
        {props && <Search namespace={hub?.namespace} visible={view === "Search"} />}
      </main>
      {props && subject && <Details {...props} subject={subject} close={() => open(undefined)} />}
    </>
  );
}

render(<App />, document.querySelector("#app") ?? document.body);
