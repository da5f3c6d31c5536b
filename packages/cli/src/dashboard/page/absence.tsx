import type { VNode } from "preact";
import type { Access, HubEntry } from "../model.ts";
import { Empty } from "./marks.tsx";

function unread(noun: string, access: Access): VNode | undefined {
  if (access === "read") return undefined;
  const title = access === "forbidden" ? `You may not see the ${noun}` : `The ${noun} could not be read`;
  return <Empty title={title} detail="The notice above says what to do." />;
}

export function NoMembers({ hub }: { hub: HubEntry }): VNode {
  return (
    unread("members", hub.members) ?? (
      <Empty
        title="No cluster has joined"
        detail="`fleetward token create --name NAME` makes a token to join with."
      />
    )
  );
}

export function NoPlacements({ hub }: { hub: HubEntry }): VNode {
  return (
    unread("placements", hub.placements) ?? (
      <Empty
        title={hub.namespace ? `No placements in namespace ${hub.namespace}` : "No placements yet"}
        detail="A Placement says which objects run on which members. Apply one to the hub, and it appears here. `kubectl explain placement.spec` lists its fields."
      />
    )
  );
}

export function NoMatches(): VNode {
  return <Empty title="Nothing matches" detail="Clear the filters, or switch off “Problems only”." />;
}
