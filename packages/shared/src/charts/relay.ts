// The server that answers one Helm process's questions, on loopback. To Helm it looks like an API server with one kind.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import * as z from "zod";
import { parseAs, type JsonRecord } from "../data/json.ts";
import { kindKey } from "../kube/object-key.ts";
import type { KubeObject } from "../kube/resource.ts";
import { MIB } from "../manifests/limits.ts";
import { QUESTION } from "./relay-templates.ts";
import { rewriteTemplate } from "./rewrite.ts";
import type { HelmRun } from "./tools.ts";

/** A question travels in the address, and may hold the text given to `tpl`. */
const MAX_QUESTION_BYTES = 4 * MIB;

const text = z.string();
const question = z.union([
  z.tuple([z.literal("recall"), z.tuple([text, text], z.unknown())]),
  z.tuple([z.literal("made"), text]),
  z.tuple([z.literal("lookup"), z.tuple([text, text, text, text])]),
  z.tuple([z.literal("rewrite"), text]),
]);

type Asker = Pick<HelmRun, "namespace" | "installed" | "recall" | "made">;

function lookUp(run: Asker, [apiVersion, kind, namespace, name]: [string, string, string, string]): object {
  const isThere = ({ metadata }: KubeObject): boolean =>
    !namespace || (metadata.namespace ?? run.namespace) === namespace;
  const items = run.installed.filter((one) => kindKey(one) === kindKey({ apiVersion, kind }) && isThere(one));
  return name ? (items.find(({ metadata }) => metadata.name === name) ?? {}) : { items };
}

function answer(run: Asker, asked: z.infer<typeof question>): string | undefined {
  if (asked[0] === "lookup") return JSON.stringify(lookUp(run, asked[1]));
  if (asked[0] === "rewrite") return rewriteTemplate("tpl", asked[1]);
  if (asked[0] === "made") {
    run.made(asked[1]);
    return undefined;
  }
  const [name, site, ...args] = asked[1];
  return run.recall({ name, site, args });
}

function respond(run: Asker, path: string): JsonRecord | undefined {
  const { apiVersion, kind, plural } = QUESTION;
  const root = `/apis/${apiVersion}`;
  if (path === root) {
    const resources = [{ name: plural, kind, namespaced: false, verbs: ["get"] }];
    return { apiVersion: "v1", kind: "APIResourceList", groupVersion: apiVersion, resources };
  }
  const asked = parseAs(question, String(Buffer.from(path.slice(`${root}/${plural}/`.length), "base64url")));
  return asked && { apiVersion, kind, text: answer(run, asked) };
}

/** The address holds a secret, since other processes can reach loopback too. */
export async function startRelay(run: Asker): Promise<{ address: string } & Disposable> {
  const prefix = `/${randomUUID()}`;
  const server = createServer({ maxHeaderSize: MAX_QUESTION_BYTES }, ({ url = "" }, response) => {
    const [path = ""] = url.split("?");
    const body = path.startsWith(`${prefix}/`) ? respond(run, path.slice(prefix.length)) : undefined;
    response
      .writeHead(body ? 200 : 400, { "content-type": "application/json" })
      .end(JSON.stringify(body ?? {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    address: `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}
