import { DNS_LABEL } from "../api/schema.ts";
import { apiRoot } from "../kube/resource.ts";
import { StatusError } from "../kube/status-error.ts";
import { PLACEMENT_KEY } from "../link/protocol.ts";
import { PLACEMENT_PARAMETER } from "./names.ts";

const API_WORD = /^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/;
/** Anything that a server or proxy could read as more or less than one segment. */
const UNSAFE_SEGMENT = /^\.{0,2}$|[/\\%\p{Cc}]/u;

const SELECTORS = ["labelSelector", "fieldSelector"];

/** All that can be asked of a member: each operation's verb in RBAC, and the query parameters that it keeps. */
const OPERATIONS = {
  get: { verb: "get", parameters: ["includeObject"] },
  list: { verb: "list", parameters: [...SELECTORS, "includeObject", "limit", "continue"] },
  watch: {
    verb: "watch",
    parameters: [
      ...SELECTORS,
      "includeObject",
      "resourceVersion",
      "resourceVersionMatch",
      "sendInitialEvents",
      "allowWatchBookmarks",
      "timeoutSeconds",
    ],
  },
  log: {
    verb: "get",
    parameters: [
      "container",
      "follow",
      "previous",
      "sinceSeconds",
      "sinceTime",
      "timestamps",
      "tailLines",
      "limitBytes",
    ],
  },
  // A WebSocket opens with GET, so the method says nothing about the right that these need.
  exec: { verb: "create", parameters: ["container", "command", "stdin", "stdout", "stderr", "tty"] },
  portforward: { verb: "create", parameters: ["ports"] },
} as const;

const SUBRESOURCES = ["log", "exec", "portforward"] as const;

export interface ResourceRequest {
  operation: keyof typeof OPERATIONS;
  verb: "get" | "list" | "watch" | "create";
  apiVersion: string;
  plural: string;
  subresource: (typeof SUBRESOURCES)[number] | undefined;
  /** The namespace that it is in, or that it is. */
  namespace: string | undefined;
  name: string | undefined;
  placement: string | undefined;
  /** These two are built anew from what was parsed. Nothing else may be sent to an API server. */
  path: string;
  query: URLSearchParams;
}

export type MemberRequest = ResourceRequest | { operation: "discovery"; path: string };

function notServed(what: string): StatusError {
  return new StatusError(
    405,
    `the hub does not serve ${what} of a member, only get, list, watch, logs, exec and port-forward; change objects on the hub`,
  );
}

function noSuchPath(): StatusError {
  return new StatusError(404, "the hub serves no such path of a member");
}

function segmentsOf(path: string): string[] {
  let segments: string[];
  try {
    segments = path.replace(/\/$/, "").split("/").map(decodeURIComponent);
  } catch {
    throw new StatusError(400, "the path has a bad % escape");
  }
  if (segments.shift() !== "" || segments.some((part) => UNSAFE_SEGMENT.test(part))) throw noSuchPath();
  return segments;
}

function resourceRequest(apiVersion: string, parts: string[], given: URLSearchParams): ResourceRequest {
  const inNamespace = parts[0] === "namespaces" && parts.length > 2;
  const [plural = "", name, ...below] = parts.slice(inNamespace ? 2 : 0);
  const namespace = parts[0] === "namespaces" && (inNamespace || apiVersion === "v1") ? parts[1] : undefined;
  // An API server reads these two as verbs, and what follows them as the resource.
  if (plural === "watch" || plural === "proxy" || !API_WORD.test(plural)) throw noSuchPath();
  if (namespace !== undefined && !DNS_LABEL.test(namespace)) throw noSuchPath();
  if (plural === "secrets") throw new StatusError(403, "a member's Secrets are never served through the hub");
  const isPod = apiVersion === "v1" && plural === "pods" && inNamespace;
  const subresource = SUBRESOURCES.find((one) => isPod && one === below.join("/"));
  if (below.length > 0 && !subresource) throw notServed(`${plural}/${below.join("/")}`);

  const isWatch = !/^(false|0)$/i.test(given.get("watch") ?? "0");
  const operation = subresource ?? (name === undefined ? (isWatch ? "watch" : "list") : "get");
  const { verb, parameters } = OPERATIONS[operation];
  const query = new URLSearchParams([...given].filter(([key]) => parameters.some((one) => one === key)));
  if (operation === "watch") query.set("watch", "true");
  const placement = given.get(PLACEMENT_PARAMETER) ?? undefined;
  if (placement !== undefined && (name !== undefined || !PLACEMENT_KEY.test(placement)))
    throw new StatusError(400, `${PLACEMENT_PARAMETER} narrows a list or watch, to NAMESPACE/NAME or NAME`);
  const path = [apiRoot(apiVersion), ...parts.map(encodeURIComponent)].join("/");
  return { operation, verb, apiVersion, plural, subresource, namespace, name, placement, path, query };
}

function route(url: string): MemberRequest {
  const [path = "", ...search] = url.split("?");
  const segments = segmentsOf(path);
  const [root = "", ...rest] = segments;
  // kubectl asks for it before it writes, and shows this answer.
  if (root === "openapi") throw notServed("writes or schemas");
  const versionLength = new Map(Object.entries({ version: 0, api: 1, apis: 2 })).get(root);
  if (versionLength === undefined) throw noSuchPath();
  const [version, parts] = [rest.slice(0, versionLength), rest.slice(versionLength)];
  if (!version.every((word) => API_WORD.test(word))) throw noSuchPath();
  if (parts.length === 0) return { operation: "discovery", path: `/${segments.join("/")}` };
  if (root === "version") throw noSuchPath();
  return resourceRequest(version.join("/"), parts, new URLSearchParams(search.join("?")));
}

/**
 * Reads a request for a member's API server, and refuses all that is not on the list. The hub reads it to know which
 * right it needs. The member reads it again, since its agent may do anything and so cannot rely on the hub.
 */
export function parseMemberRequest(method: string, url: string, isUpgrade: boolean): MemberRequest {
  const request = route(url);
  const connects = request.operation === "exec" || request.operation === "portforward";
  if (method !== "GET" && !(connects && method === "POST")) throw notServed(`a ${method}`);
  if (connects !== isUpgrade) {
    throw new StatusError(
      400,
      connects
        ? "exec and port-forward must upgrade their connection; check that each proxy on the way passes WebSockets"
        : "only exec and port-forward may upgrade their connection",
    );
  }
  return request;
}

/** What both agents log of a request. A command's arguments may hold a password, so they are left out. */
export function auditFields(request: MemberRequest): Record<string, string | undefined> {
  if (request.operation === "discovery") return { path: request.path };
  const { operation, apiVersion, plural, namespace, name, placement, query } = request;
  const [container, program] = [query.get("container") ?? undefined, query.get("command")?.split(/\s/)[0]];
  return { operation, apiVersion, resource: plural, namespace, object: name, placement, container, program };
}
