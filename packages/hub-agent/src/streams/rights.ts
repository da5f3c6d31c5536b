import type { UserInfo } from "@fleetward/shared/api/inventory-identity";
import { qualifiedPlural } from "@fleetward/shared/api/inventory-reading";
import { StatusError } from "@fleetward/shared/kube/status-error";
import type { Clock } from "@fleetward/shared/runtime/clock";
import { every } from "@fleetward/shared/runtime/wait";
import { MEMBER_ROLE, MEMBERS_GROUP } from "@fleetward/shared/streams/names";
import type { ResourceRequest } from "@fleetward/shared/streams/request";
import type { Access } from "../inventory/api/access.ts";

const RECHECK_MS = 2000;
/** How long a stream outlasts the last word that it is allowed, while the hub's API server gives none. */
const UNCONFIRMED_MS = 30_000;

/** The hub's RBAC does not allow a request. */
export class Denied extends StatusError {}

/** A list or watch needs `get` too. Tenants may list and watch every kind of their namespace, which is not meant for members. */
export async function authorize(
  access: Pick<Access, "allows">,
  user: UserInfo,
  member: string,
  request: ResourceRequest,
): Promise<void> {
  const { subresource, namespace } = request;
  const resource = qualifiedPlural(request);
  for (const verb of new Set([request.verb, request.verb === "create" ? "create" : "get"])) {
    if (
      await access.allows(user, {
        group: MEMBERS_GROUP,
        verb,
        resource,
        subresource,
        namespace,
        name: member,
      })
    )
      continue;
    const what = [resource, subresource].filter(Boolean).join("/");
    const scope = namespace ? `in the namespace "${namespace}"` : "at the cluster scope";
    const role = verb === "create" ? MEMBER_ROLE.debugger : MEMBER_ROLE.viewer;
    throw new Denied(
      403,
      `user "${user.username}" cannot ${verb} resource "${what}" in API group "${MEMBERS_GROUP}" ${scope} on ${member}; ask an admin of the hub for that right, or for the ClusterRole ${role}`,
    );
  }
}

/** Repeats a check until `ending` is aborted, and aborts it when the right is gone or can no longer be confirmed. */
export function keepChecking(clock: Clock, check: () => Promise<void>, ending: AbortController): void {
  let confirmed = clock.elapsed();
  const stop = every(clock, RECHECK_MS, () => {
    if (clock.elapsed() - confirmed > UNCONFIRMED_MS)
      return ending.abort(new StatusError(503, "the hub's API server no longer confirms the right"));
    check().then(
      () => (confirmed = clock.elapsed()),
      (error: unknown) => error instanceof Denied && ending.abort(error),
    );
  });
  if (ending.signal.aborted) stop();
  else ending.signal.addEventListener("abort", stop);
}
