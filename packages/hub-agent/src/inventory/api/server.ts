import type { IncomingMessage, ServerResponse } from "node:http";
import { finished, pipeline } from "node:stream/promises";
import type { UserInfo } from "@fleetward/shared/api/inventory-identity";
import { INVENTORY_ROUTE, qualifiedPlural } from "@fleetward/shared/api/inventory-reading";
import { messageOf } from "@fleetward/shared/errors";
import { kindKey } from "@fleetward/shared/kube/object-key";
import { StatusError } from "@fleetward/shared/kube/status-error";
import type { Ports } from "@fleetward/shared/runtime/ports";
import type { Watched } from "../../tables/reads.ts";
import type { Calls, Slice } from "../calls.ts";
import type { Inventory } from "../inventory.ts";
import type { InventoryQuery } from "../query.ts";
import { StoreUnavailable } from "../store.ts";
import type { Access } from "./access.ts";
import { limitConcurrency } from "./concurrency.ts";
import type { FleetKind } from "./discovery.ts";
import { presentationOf, type Form } from "./presentation.ts";
import { noSuchPath, parseRequest, unsupported, type InventoryRequest, type ObjectsRoute } from "./route.ts";
import { parseFilters } from "./selectors.ts";

/** Each holds a slice in memory for as long as its reader takes. */
const READS = { each: 8, total: 32 };
/** kubectl asks for every group's resources at once. */
const LOOKUPS = { each: 128, total: 512 };
const SILENCE_MS = 60_000;
const NAMED_MEMBERS = 5;
const HEADERS = { "content-type": "application/json", "cache-control": "no-store" };

type Hub = Ports & Pick<Watched, "members" | "catalog">;

export function requireMember(members: Hub["members"], name: string): void {
  if (!members.get(name))
    throw new StatusError(404, `the fleet has no member "${name}"; see \`fleetward member list\``);
}

/** A reader learns the cause of a refusal, but nothing of a fault inside the hub. */
export function sendRefusal(response: ServerResponse, error: unknown): void {
  // An answer that is cut short must not look whole.
  if (response.headersSent) return void response.destroy();
  const what = error instanceof StoreUnavailable ? "the inventory's store" : "the hub";
  const { code, body } =
    error instanceof StatusError
      ? error
      : new StatusError(503, `${what} cannot answer at present; try again, or see the hub agent's log`);
  response.writeHead(code, { ...HEADERS, ...(code === 429 && { "retry-after": "1" }) });
  response.end(JSON.stringify(body));
}

/** The inventory as a read-only Kubernetes API. It shares a thread with delivery, so the worker makes its answers. */
export class InventoryApi {
  readonly #hub: Hub;
  readonly #inventory: Inventory;
  readonly #access: Access;
  readonly #reads = limitConcurrency("reads", READS);
  readonly #lookups = limitConcurrency("discovery requests", LOOKUPS);

  constructor(ports: Ports, tables: Omit<Hub, keyof Ports>, inventory: Inventory, access: Access) {
    this.#hub = { ...tables, ...ports };
    this.#inventory = inventory;
    this.#access = access;
  }

  serves(url = ""): boolean {
    return url.startsWith(`${INVENTORY_ROUTE}/`);
  }

  async answer(
    request: IncomingMessage,
    response: ServerResponse,
    onAuthenticated: () => void,
    isUpgrade = false,
  ): Promise<void> {
    if (isUpgrade) return sendRefusal(response, unsupported("exec, attach or port-forward"));
    try {
      const { headers, socket } = request;
      const reader = await this.#access.authenticate(headers.authorization, socket.remoteAddress ?? "");
      onAuthenticated();
      await this.read(reader, request.url ?? "", request, response);
    } catch (error) {
      if (!(error instanceof StatusError) && !response.headersSent)
        this.#hub.log.warn(`cannot answer a reader of the inventory: ${messageOf(error)}`);
      sendRefusal(response, error);
    }
  }

  /** Answers a known reader as if they had asked for `url`. A refusal is thrown. */
  async read(
    reader: UserInfo,
    url: string,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> {
    const { headers, method = "" } = request;
    response.setTimeout(SILENCE_MS, () => response.destroy());
    // Ignoring it would show an admin their own rights while they believe they test someone else's.
    if (headers["impersonate-user"])
      throw new StatusError(400, "the inventory does not impersonate; leave out --as");
    const asked = parseRequest(method, url);
    const { route, member } = asked;
    if (route.to === "objects") {
      const wantsTable = /as=Table/.test(headers.accept ?? "");
      return this.#reads(reader.username, () => this.#read(reader, asked, route, wantsTable, response));
    }
    if (member) requireMember(this.#hub.members, member);
    const limited = route.to === "version" || route.to === "kinds" ? this.#reads : this.#lookups;
    await limited(reader.username, async () => {
      const document =
        route.to === "version"
          ? JSON.stringify(await this.#hub.kube.request({ method: "GET", path: "/version" }))
          : await this.#ask(reader, "document", { route, member });
      await finished(response.writeHead(200, HEADERS).end(document));
    });
  }

  /** A list needs `get` too. Tenants may list every kind of their namespace on the hub, which is not meant for members. */
  async #authorize(reader: UserInfo, { apiVersion, plural, namespace, name }: ObjectsRoute): Promise<void> {
    const resource = qualifiedPlural({ apiVersion, plural });
    for (const verb of name ? (["get"] as const) : (["list", "get"] as const))
      await this.#access.authorize(reader, { verb, resource, namespace, name });
  }

  #ask<M extends "document" | "kindAt" | "slice">(
    { username }: UserInfo,
    method: M,
    input: Calls[M]["input"],
  ): Promise<Calls[M]["output"]> {
    return this.#inventory.store.read(username, this.#hub.catalog.current.resources, method, input);
  }

  async #mayReadEverywhere(reader: UserInfo, route: ObjectsRoute): Promise<boolean> {
    try {
      await this.#authorize(reader, { ...route, namespace: undefined });
      return true;
    } catch (error) {
      if (error instanceof StatusError && error.code === 403) return false;
      throw error;
    }
  }

  async #kindAt(reader: UserInfo, route: ObjectsRoute, member: string | undefined): Promise<FleetKind> {
    const resource = qualifiedPlural(route);
    const who = member ? `${member} does not share` : "no member shares";
    const kind = await this.#ask(reader, "kindAt", { resource, member });
    if (!kind) throw new StatusError(404, `${who} ${resource}; add it to a MemberCluster's spec.inventory`);
    if (!kind.mixedScope && (kind.namespaced ? route.name && !route.namespace : route.namespace))
      throw noSuchPath();
    return kind;
  }

  async #read(
    reader: UserInfo,
    { member, query }: InventoryRequest,
    route: ObjectsRoute,
    wantsTable: boolean,
    response: ServerResponse,
  ): Promise<void> {
    await this.#authorize(reader, route);
    const members = member ? [member] : [...new Set(query.getAll("member"))];
    for (const name of members) requireMember(this.#hub.members, name);
    const kind = await this.#kindAt(reader, route, member);
    const table = wantsTable
      ? { include: query.get("includeObject"), now: this.#hub.clock.now() }
      : undefined;
    const form = { kind, apiVersion: route.apiVersion, table };
    const { head, field } = presentationOf(form);
    const opening = `${JSON.stringify(head).slice(0, -1)},"${field}":[`;
    const scope = {
      kind: kindKey(kind),
      namesakes: kind.stored.slice(1),
      // RBAC grants a plural, so leave out the members that serve this kind under another plural.
      plural: kind.membersOnly && route.plural,
      namespace: route.namespace,
      // Clients add a namespace as soon as one member calls the kind namespaced, which must not hide the others.
      clusterScopedToo: kind.mixedScope && (await this.#mayReadEverywhere(reader, route)),
      members: members.length > 0 ? members : undefined,
    };
    const asked = route.name ? { name: route.name, limit: NAMED_MEMBERS + 1 } : parseFilters(query);
    const slices = this.#slices(reader, { ...asked, ...scope }, form, response);
    const found = route.name ? only(route, slices) : slices;
    const chunks = route.name && !table ? itemsOf(found) : listOf(opening, found);
    // Until the first rows have come, a refusal can still be sent.
    const first = await chunks.next();
    response.writeHead(200, HEADERS).write(first.value);
    await pipeline(chunks, response);
  }

  /** Each is asked for only when the one before has been passed on, and none once the reader has gone. */
  async *#slices(
    reader: UserInfo,
    query: InventoryQuery,
    form: Form,
    response: ServerResponse,
  ): AsyncGenerator<Slice, void> {
    let { limit, continue: next } = query;
    do {
      if (response.destroyed) throw new StatusError(400, "the reader has gone");
      const members = query.members ?? [...this.#hub.members.keys()];
      const current = members.filter((member) => !this.#inventory.isStale(member, form.kind));
      const rest = { ...query, limit, continue: next };
      const slice = await this.#ask(reader, "slice", { query: rest, form, current });
      limit -= slice.members.length;
      next = slice.continue;
      yield slice;
    } while (next && limit > 0);
  }
}

type Chunks = AsyncGenerator<string | Uint8Array, void>;

/** The one slice that has the named object. */
async function* only(route: ObjectsRoute, slices: AsyncIterable<Slice>): AsyncGenerator<Slice, void> {
  const owners: string[] = [];
  let found: Slice | undefined;
  for await (const slice of slices) {
    owners.push(...slice.members);
    if (slice.members.length > 0) found = slice;
  }
  const what = `${qualifiedPlural(route)} "${route.name}"`;
  if (!found) throw new StatusError(404, `${what} not found`);
  if (owners.length > 1) {
    const names = owners.map((member, index) => (index < NAMED_MEMBERS ? member : "...")).join(", ");
    throw new StatusError(
      409,
      `${what} is on several members (${names}); list them with --field-selector metadata.name=${route.name}, or read one through \`fleetward kubeconfig --member NAME\``,
    );
  }
  yield { ...found, continue: undefined };
}

async function* itemsOf(slices: AsyncIterable<Slice>): Chunks {
  for await (const { items } of slices) yield items;
}

/** A list as JSON, a slice at a time. Its metadata comes last, when it is known whether there is more. */
async function* listOf(opening: string, slices: AsyncIterable<Slice>): Chunks {
  let started = false;
  let next: string | undefined;
  for await (const slice of slices) {
    next = slice.continue;
    if (slice.members.length === 0) continue;
    yield started ? "," : opening;
    yield slice.items;
    started = true;
  }
  yield `${started ? "" : opening}],"metadata":${JSON.stringify({ continue: next })}}`;
}
