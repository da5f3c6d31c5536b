import type { IncomingMessage, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import type { UserInfo } from "@fleetward/shared/api/inventory-identity";
import { qualifiedPlural, type ReadableKind } from "@fleetward/shared/api/inventory-reading";
import { messageOf, UserError } from "@fleetward/shared/errors";
import type { LiveCatalog } from "@fleetward/shared/kube/live-catalog";
import { kindKey } from "@fleetward/shared/kube/object-key";
import { groupOf } from "@fleetward/shared/kube/resource";
import type { HubContext } from "../../context.ts";
import type { InventoryQuery } from "../query.ts";
import { StoreUnavailable, type InventoryStore } from "../store.ts";
import { Access } from "./access.ts";
import { discoveryDocument, readableKinds } from "./discovery.ts";
import { parseFilters } from "./filters.ts";
import { asObjects, asTable, type Presentation, type Row } from "./presentation.ts";
import { noSuchPath, parseRequest, type InventoryRequest, type ObjectsRoute } from "./route.ts";
import { StatusError } from "./status.ts";

/** Rows are shaped on the thread that delivers placements, so they come a few at a time. */
const STEP_ROWS = 250;
/** Each holds a page in memory for as long as its reader takes. */
const MAX_READS_AT_ONCE = 32;
const SILENCE_MS = 60_000;
const NAMED_MEMBERS = 5;
const HEADERS = { "content-type": "application/json", "cache-control": "no-store" };

interface Source {
  store: InventoryStore;
  isStale(member: string, query: InventoryQuery): boolean;
}

interface Page {
  rows: Row[];
  continue?: string | undefined;
}

/** The inventory as a read-only Kubernetes API. */
export class InventoryApi {
  readonly #hub: HubContext;
  readonly #catalog: LiveCatalog;
  readonly #source: Source;
  readonly #access: Access;
  #reads = 0;

  constructor(hub: HubContext, catalog: LiveCatalog, source: Source) {
    this.#hub = hub;
    this.#catalog = catalog;
    this.#source = source;
    this.#access = new Access(hub.client, hub.namespace);
  }

  async answer(
    request: IncomingMessage,
    response: ServerResponse,
    onAuthenticated: () => void,
  ): Promise<void> {
    response.setTimeout(SILENCE_MS, () => response.destroy());
    try {
      const { headers, socket } = request;
      const reader = await this.#access.authenticate(headers.authorization, socket.remoteAddress ?? "");
      onAuthenticated();
      await this.#serve(reader, request, response);
    } catch (error) {
      // A list that is cut short must not look whole.
      if (response.headersSent) return void response.destroy();
      const { code, body } = this.#asStatus(error);
      response.writeHead(code, { ...HEADERS, ...(code === 429 && { "retry-after": "1" }) });
      response.end(JSON.stringify(body));
    }
  }

  #asStatus(error: unknown): StatusError {
    if (error instanceof StatusError) return error;
    if (error instanceof UserError) return new StatusError(400, error.message);
    this.#hub.log.warn(`cannot answer a reader of the inventory: ${messageOf(error)}`);
    const what = error instanceof StoreUnavailable ? "the inventory's store" : "the hub";
    return new StatusError(503, `${what} cannot answer at present; try again, or see the hub agent's log`);
  }

  async #serve(reader: UserInfo, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { headers, method = "", url = "" } = request;
    // Ignoring it would show an admin their own rights while they believe they test someone else's.
    if (headers["impersonate-user"])
      throw new StatusError(400, "the inventory does not impersonate; leave out --as");
    const asked = parseRequest(method, url);
    const { route, member } = asked;
    if (route.to === "objects") {
      const wantsTable = /as=Table/.test(headers.accept ?? "");
      await this.#authorize(reader, route);
      if (this.#reads >= MAX_READS_AT_ONCE)
        throw new StatusError(
          429,
          `the inventory serves ${MAX_READS_AT_ONCE} reads at once; try again shortly`,
        );
      this.#reads++;
      return this.#read(asked, route, wantsTable, response).finally(() => this.#reads--);
    }
    if (member) this.#requireMember(member);
    const document =
      route.to === "version"
        ? await this.#hub.client.request({ method: "GET", path: "/version" })
        : discoveryDocument(route, await this.#kinds(member));
    response.writeHead(200, HEADERS).end(JSON.stringify(document));
  }

  /** A list needs `get` too. Tenants may list every kind of their namespace on the hub, which is not meant for members. */
  async #authorize(reader: UserInfo, { apiVersion, plural, namespace, name }: ObjectsRoute): Promise<void> {
    const resource = qualifiedPlural({ apiVersion, plural });
    for (const verb of name ? (["get"] as const) : (["list", "get"] as const))
      await this.#access.authorize(reader, { verb, resource, namespace, name });
  }

  #requireMember(name: string): void {
    if (!this.#hub.members.get(name))
      throw new StatusError(404, `the fleet has no member "${name}"; see \`fleetward member list\``);
  }

  async #kinds(member?: string): Promise<ReadableKind[]> {
    return readableKinds(await this.#source.store.kinds(member), this.#catalog.current);
  }

  /** Any version finds the kind, since each member's objects are served in that member's version. */
  async #kindAt(route: ObjectsRoute, member: string | undefined): Promise<ReadableKind> {
    const kind = (await this.#kinds(member)).find(
      ({ apiVersion, plural }) =>
        plural === route.plural && groupOf(apiVersion) === groupOf(route.apiVersion),
    );
    if (!kind) {
      const who = member ? `${member} does not share` : "no member shares";
      throw new StatusError(
        404,
        `${who} ${qualifiedPlural(route)}; add it to a MemberCluster's spec.inventory`,
      );
    }
    if (kind.namespaced ? route.name && !route.namespace : route.namespace) throw noSuchPath();
    return kind;
  }

  async #read(
    { member, query }: InventoryRequest,
    route: ObjectsRoute,
    wantsTable: boolean,
    response: ServerResponse,
  ): Promise<void> {
    const members = member ? [member] : [...new Set(query.getAll("member"))];
    for (const name of members) this.#requireMember(name);
    const kind = await this.#kindAt(route, member);
    const form = wantsTable
      ? asTable(kind, query.get("includeObject"), Date.now())
      : asObjects(kind, route.apiVersion);
    const scope = {
      kind: kindKey(kind),
      // The right is to a plural. One member's name for a kind must not open the rows of the others.
      plural: this.#catalog.current.preferred(kindKey(kind)) ? undefined : route.plural,
      namespace: route.namespace,
      members: members.length > 0 ? members : undefined,
    };
    if (route.name) {
      const item = form.item(
        await this.#only(route, { ...scope, name: route.name, limit: NAMED_MEMBERS + 1 }),
      );
      const body = wantsTable ? { ...form.head, metadata: {}, rows: [item] } : item;
      return void response.writeHead(200, HEADERS).end(JSON.stringify(body));
    }
    const chunks = listChunks(form, this.#pages({ ...parseFilters(query), ...scope }));
    // Until the first page has come, a refusal can still be sent.
    const first = await chunks.next();
    response.writeHead(200, HEADERS).write(first.value);
    await pipeline(chunks, response);
  }

  async #only(route: ObjectsRoute, query: InventoryQuery): Promise<Row> {
    const rows = (await Array.fromAsync(this.#pages(query))).flatMap((page) => page.rows);
    const what = `${qualifiedPlural(route)} "${route.name}"`;
    if (!rows[0]) throw new StatusError(404, `${what} not found`);
    if (rows.length === 1) return rows[0];
    const names = rows.map(({ member }, index) => (index < NAMED_MEMBERS ? member : "...")).join(", ");
    throw new StatusError(
      409,
      `${what} is on several members (${names}); list them with --field-selector metadata.name=${route.name}, or read one through \`fleetward kubeconfig --member NAME\``,
    );
  }

  async *#pages(query: InventoryQuery): AsyncGenerator<Page> {
    let { limit: left, continue: next } = query;
    do {
      const page = await this.#source.store.query({
        ...query,
        limit: Math.min(left, STEP_ROWS),
        continue: next,
      });
      left -= page.rows.length;
      next = page.continue;
      yield {
        rows: page.rows.map((row) => ({ ...row, stale: this.#source.isStale(row.member, query) })),
        continue: next,
      };
    } while (next && left > 0);
  }
}

/** A list as JSON text, a page at a time. Its metadata comes last, when it is known whether there is more. */
async function* listChunks(form: Presentation, pages: AsyncIterable<Page>): AsyncGenerator<string, void> {
  let opening = `${JSON.stringify(form.head).slice(0, -1)},"${form.field}":[`;
  let count = 0;
  let next: string | undefined;
  for await (const page of pages) {
    yield (
      opening + page.rows.map((row) => (count++ > 0 ? "," : "") + JSON.stringify(form.item(row))).join("")
    );
    opening = "";
    next = page.continue;
  }
  yield `],"metadata":${JSON.stringify({ continue: next })}}`;
}
