import { INVENTORY_ROUTE } from "@fleetward/shared/api/inventory-reading";
import { StatusError } from "@fleetward/shared/kube/status-error";

export interface ObjectsRoute {
  to: "objects";
  apiVersion: string;
  plural: string;
  namespace: string | undefined;
  name: string | undefined;
}

export type Route =
  | { to: "version" | "kinds" | "core" | "groups" }
  | { to: "group"; group: string }
  | { to: "resources"; apiVersion: string }
  | ObjectsRoute;

export interface InventoryRequest {
  /** The one member that the path names. */
  member: string | undefined;
  route: Route;
  query: URLSearchParams;
}

export function unsupported(what: string): StatusError {
  return new StatusError(
    405,
    `the fleet's inventory is read-only and serves only get and list, not ${what}; to watch, read logs or exec, use \`fleetward kubeconfig --member NAME\``,
  );
}

export function noSuchPath(): StatusError {
  return new StatusError(404, "the fleet's inventory has no such path");
}

function segmentsOf(path: string): string[] {
  try {
    return path.replace(/\/$/, "").split("/").map(decodeURIComponent);
  } catch {
    throw new StatusError(400, "the path has a bad % escape");
  }
}

function withinVersion(apiVersion: string, parts: string[]): Route {
  if (parts[0] === "watch") throw unsupported("watch");
  const inNamespace = parts[0] === "namespaces" && parts.length > 2;
  const [plural, name, subresource] = parts.slice(inNamespace ? 2 : 0);
  if (plural === undefined) return { to: "resources", apiVersion };
  if (subresource !== undefined) throw unsupported(`${plural}/${subresource}`);
  return { to: "objects", apiVersion, plural, namespace: inNamespace ? parts[1] : undefined, name };
}

function routeOf([root, ...parts]: string[]): Route {
  const [first, second] = parts;
  if ((root === "version" || root === "kinds") && first === undefined) return { to: root };
  // kubectl asks for it before it writes, and shows this answer.
  if (root === "openapi") throw unsupported("writes or schemas");
  if (root === "api") return first === undefined ? { to: "core" } : withinVersion(first, parts.slice(1));
  if (root !== "apis") throw noSuchPath();
  if (first === undefined) return { to: "groups" };
  if (second === undefined) return { to: "group", group: first };
  return withinVersion(`${first}/${second}`, parts.slice(2));
}

export function parseRequest(method: string, url: string): InventoryRequest {
  const [path = "", ...search] = url.slice(INVENTORY_ROUTE.length + 1).split("?");
  const query = new URLSearchParams(search.join("?"));
  const parts = segmentsOf(path);
  if (parts.some((part) => part === "" || part.includes("/"))) throw noSuchPath();
  const member = parts[0] === "members" ? parts[1] : undefined;
  const route = routeOf(parts.slice(member === undefined ? 0 : 2));
  if (method !== "GET") throw unsupported(method);
  if (!/^(false|0)$/i.test(query.get("watch") ?? "0")) throw unsupported("watch");
  return { member, route, query };
}
