import { qualifiedPlural } from "@fleetward/shared/api/inventory-reading";
import type { Catalog, ServedResource } from "@fleetward/shared/kube/discovery";
import { groupOf } from "@fleetward/shared/kube/resource";
import { StatusError } from "@fleetward/shared/kube/status-error";
import type { ResourceRequest } from "@fleetward/shared/streams/request";
import { permits, type Consent } from "../inventory/consent.ts";

/** What the member's own admin lets the hub's users do, under the names of the chart's `access` values. */
export type AccessConsent = Record<"logs" | "events" | "exec" | "portForward", boolean>;

export interface Terms {
  access: AccessConsent;
  /** What is withheld from the inventory is withheld here too. */
  consent: Consent;
  catalog: Catalog;
  agentNamespace: string;
}

const SWITCHES = { log: "logs", exec: "exec", portforward: "portForward" } as const;
const EVENTS = ["events", "events.events.k8s.io"];

/** Events that may not be read must not reach the hub's users by way of the inventory either. */
export function consentWithin(access: AccessConsent, consent: Consent): Consent {
  // With no group after its dot, the first is not about a custom resource of that name.
  return access.events ? consent : { ...consent, deny: [...consent.deny, "events.", "events.events.k8s.io"] };
}

/** Discovery needs no right on the hub, and names the member's custom kinds. Throws if this member shares nothing. */
export function admitDiscovery({ enabled }: Consent): void {
  if (!enabled)
    throw new StatusError(403, "this member withholds everything; see inventory.enabled in its chart");
}

/** The kind that a request is about. Throws unless this member allows the request. */
export function admit(request: ResourceRequest, terms: Terms): ServedResource {
  const { apiVersion, plural, subresource, namespace, verb } = request;
  const { access, consent, catalog, agentNamespace } = terms;
  const resource = qualifiedPlural(request);
  const kind = catalog.resources.find((one) => one.apiVersion === apiVersion && one.plural === plural);
  // A GET of what cannot be listed may do anything, such as open a console or issue a credential.
  if (!kind?.verbs.includes("list"))
    throw new StatusError(404, `this member has no ${resource} in ${apiVersion} that can be listed`);
  // A right in one namespace must not open what is in none.
  if (!kind.namespaced && namespace !== undefined && resource !== "namespaces")
    throw new StatusError(404, `${resource} are in no namespace`);

  const needed = subresource ? SWITCHES[subresource] : EVENTS.includes(resource) && "events";
  if (needed && !access[needed])
    throw new StatusError(
      403,
      `this member does not allow it; its admin can set access.${needed} in its chart`,
    );
  if (!consent.enabled || !permits(consent, groupOf(apiVersion), plural, kind.aliases)) {
    throw new StatusError(
      403,
      `this member withholds its ${resource}; see inventory.enabled, inventory.allow and inventory.deny in its chart`,
    );
  }
  if (verb === "create" && namespace === agentNamespace) {
    throw new StatusError(
      403,
      `exec and port-forward are never allowed in ${agentNamespace}, where the member agent keeps its credentials`,
    );
  }
  return kind;
}
