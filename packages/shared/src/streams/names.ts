import { GROUP } from "../api/names.ts";

/** In `hello`: the member dials a stream when the hub asks for one. */
export const STREAMS_FEATURE = "streams";

/** The API group of the rights to look at members. A rule's `resourceNames` are members. */
export const MEMBERS_GROUP = `members.${GROUP}`;

/** The hub chart's ClusterRoles for those rights. */
export const MEMBER_ROLE = {
  viewer: "fleetward-member-viewer",
  debugger: "fleetward-member-debugger",
} as const;

export const MEMBERS_ROUTE = "/v1/members";

/** The path under which the gateway looks like this member's API server. */
export function memberRoot(member: string): string {
  return `${MEMBERS_ROUTE}/${member}`;
}

/** In a member's dial: the stream that the hub asked for. */
export const STREAM_HEADER = "fleetward-stream";

/** In the request on a stream: who asks, percent-encoded. The member only logs it. */
export const USER_HEADER = "fleetward-user";

/** A query parameter that narrows a list or watch to what belongs to the placement with this key. */
export const PLACEMENT_PARAMETER = "placement";
