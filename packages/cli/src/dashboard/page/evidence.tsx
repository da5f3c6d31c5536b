import { counted } from "@fleetward/shared/data/plural";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Evidence, Part, PlacementEntry } from "../model.ts";
import { Badge, Banner, Card, Command, Empty } from "./marks.tsx";
import { useAnswer } from "./server-calls.ts";

function Rest({ part, noun }: { part: Part<unknown>; noun: string }): VNode | null {
  if (part.failure) return <Banner tone="bad" title={`Cannot read the ${noun}s`} detail={part.failure} />;
  if (part.items.length === 0) return <Empty title={`No ${noun}s`} />;
  return part.more > 0 ? <p class="quiet stack">And {counted(part.more, `more ${noun}`)}</p> : null;
}

/** What a member wrote is shown as it is: no backtick in it becomes code, as one in Fleetward's own messages does. */
function Found({ events, logs }: Evidence): VNode {
  return (
    <>
      <Card title="Events">
        <ul class="rows">
          {events.items.map((event) => (
            <li class="fault">
              <div>
                <Badge {...event} />
              </div>
              <div>
                <p class="subject">
                  <code>{event.object}</code>{" "}
                  <span class="quiet">
                    {event.age} ago{event.count > 1 && `, ${event.count} times`}
                  </span>
                </p>
                <p>{event.message}</p>
              </div>
            </li>
          ))}
        </ul>
        <Rest part={events} noun="event" />
      </Card>
      <Card title="Logs">
        <ul class="rows">
          {logs.items.map((log) => (
            <li key={log.title} class="stack">
              <p class="subject">
                <code>{log.title}</code> <Badge {...log} />{" "}
                {log.restarts > 0 && <span class="quiet">{counted(log.restarts, "restart")}</span>}
              </p>
              {log.lines.length > 0 && <pre>{log.lines.join("\n")}</pre>}
              {log.message && <p class="quiet">{log.message}</p>}
            </li>
          ))}
        </ul>
        <Rest part={logs} noun="container" />
      </Card>
    </>
  );
}

/** A placement's events and last log lines on one member. They are read when it opens, and again on request. */
export function EventsAndLogs({ placement, member }: { placement: PlacementEntry; member: string }): VNode {
  const [attempt, setAttempt] = useState(0);
  const query = new URLSearchParams({ placement: placement.key, member });
  const { value, failure, busy } = useAnswer<Evidence>(`evidence?${query.toString()}`, attempt);
  const { name, namespace } = placement;
  const named = namespace ? `placement/${name} -n ${namespace}` : `clusterplacement/${name}`;
  return (
    <>
      <div class="spread">
        <span class="quiet" role="status">
          {busy ? `Reading ${member}…` : `As read from ${member}`}
        </span>
        <button onClick={() => setAttempt(attempt + 1)}>Read again</button>
      </div>
      {failure && <Banner tone="bad" title="Cannot read the events and logs" detail={failure} />}
      {value && <Found {...value} />}
      {value && <Command text={`fleetward logs ${named} --member ${member}`} />}
    </>
  );
}
