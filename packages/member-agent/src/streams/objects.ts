// Answers to get, list and watch. Every object is parsed and redacted, so none is passed on as the server sent it.
import type { Readable } from "node:stream";
import { cutJson } from "@fleetward/shared/data/depth";
import { parseJson, recordAt, recordsAt, stringAt, type JsonRecord } from "@fleetward/shared/data/json";
import type { KubeObject, Resource } from "@fleetward/shared/kube/resource";
import { redactEnv } from "@fleetward/shared/redaction/env";
import type { Ports } from "@fleetward/shared/runtime/ports";
import { lines } from "@fleetward/shared/runtime/watch";
import type { ResourceRequest } from "@fleetward/shared/streams/request";
import { redact } from "../inventory/redact.ts";

const META = "meta.k8s.io/v1";
const ROW = "(row)";
const AS_TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io,application/json";
/** A list is read in pages that are sized to take this much, since deliveries wait while one is parsed. */
const PAGE = { bytes: 256 << 10, first: 10, most: 500 };

export interface Reading extends Pick<Ports, "kube" | "clock" | "signal"> {
  request: ResourceRequest;
  kind: Resource;
  wantsTable: boolean;
  envValues: boolean;
  isWanted: (object: KubeObject) => Promise<boolean>;
}

/** What to ask the API server. A table's cells can be redacted only beside the whole object. */
export function upstreamOf({ request, wantsTable }: Reading): {
  accept: string;
  query: Record<string, string>;
} {
  const query = { ...Object.fromEntries(request.query), includeObject: "Object" };
  return { accept: wantsTable ? AS_TABLE : "application/json", query };
}

/** An object, or a table's row, as it may leave the member. Undefined if it is not wanted. */
async function shown(item: JsonRecord, isRow: boolean, reading: Reading): Promise<JsonRecord | undefined> {
  const { kind, envValues, request } = reading;
  await reading.clock.slicer.giveWay();
  const given = (isRow ? recordAt(item, "object") : item) ?? {};
  const whole = { metadata: {}, ...given, apiVersion: kind.apiVersion, kind: kind.kind } as KubeObject;
  if (!(await reading.isWanted(whole))) return undefined;
  const object = redact(whole);
  // As a message in the object, the cells lose any value of its variables that they repeat.
  const row = { message: isRow ? item.cells : undefined };
  if (!envValues) redactEnv(Object.assign(object, { [ROW]: row }));
  delete object[ROW];
  if (!isRow) return object;
  const include = request.query.get("includeObject");
  const partial = { apiVersion: META, kind: "PartialObjectMetadata", metadata: object.metadata };
  return {
    cells: row.message,
    object: include === "None" ? undefined : include === "Object" ? object : partial,
  };
}

/** One object, or a table of one. */
async function single(answer: JsonRecord, reading: Reading): Promise<JsonRecord | undefined> {
  if (!isTable(answer)) return shown(answer, false, reading);
  const [row] = recordsAt(answer, "rows");
  const kept = row && (await shown(row, true, reading));
  return kept && { ...answer, rows: [kept] };
}

function isTable({ apiVersion, kind }: JsonRecord): boolean {
  return apiVersion === META && kind === "Table";
}

function ask(reading: Reading, more: Record<string, string | undefined> = {}): Promise<JsonRecord> {
  const { kube, request, signal } = reading;
  const { accept, query } = upstreamOf(reading);
  return kube.request({
    method: "GET",
    path: request.path,
    query: { ...query, ...more },
    accept,
    signal,
    cutsDeep: true,
  });
}

export async function* got(reading: Reading): AsyncGenerator<string, void> {
  yield JSON.stringify(await single(await ask(reading), reading));
}

/** A list, a page at a time. Its metadata comes last, when it is known whether there is more. */
export async function* listed(reading: Reading): AsyncGenerator<string, void> {
  const { query } = reading.request;
  let left = Number(/^[1-9]\d{0,8}$/.exec(query.get("limit") ?? "")?.[0] ?? Infinity);
  let next = query.get("continue") || undefined;
  let [size, comma, isFirst] = [PAGE.first, "", true];
  for (;;) {
    const page = await ask(reading, { limit: String(Math.min(size, left)), continue: next });
    const {
      apiVersion = reading.kind.apiVersion,
      kind = `${reading.kind.kind}List`,
      columnDefinitions,
    } = page;
    const field = isTable(page) ? "rows" : "items";
    const items = recordsAt(page, field);
    const fitting = Math.floor((PAGE.bytes * items.length) / JSON.stringify(items).length);
    size = Math.max(1, Math.min(PAGE.most, size * 5, fitting || size));
    let text = isFirst
      ? `${JSON.stringify({ apiVersion, kind, columnDefinitions }).slice(0, -1)},"${field}":[`
      : "";
    for (const item of items) {
      const kept = await shown(item, field === "rows", reading);
      if (!kept) continue;
      text += comma + JSON.stringify(kept);
      [comma, left] = [",", left - 1];
    }
    next = stringAt(page, "metadata", "continue") || undefined;
    const metadata = { resourceVersion: stringAt(page, "metadata", "resourceVersion"), continue: next };
    if (!next || left <= 0) return yield `${text}],"metadata":${JSON.stringify(metadata)}}`;
    isFirst = false;
    yield text;
  }
}

export async function* watched(events: Readable, reading: Reading): AsyncGenerator<string, void> {
  /** Only a watch's first table names the columns, and that one may be left out. */
  let columns: unknown;
  for await (const batch of lines(events.setEncoding("utf8"))) {
    for (const line of batch.filter((one) => one.trim())) {
      const { type, object } = parseJson(cutJson(line)) as { type: string; object: JsonRecord };
      columns ??= isTable(object) ? object.columnDefinitions : undefined;
      const kept = type === "ERROR" || type === "BOOKMARK" ? object : await single(object, reading);
      if (!kept) continue;
      const named = isTable(kept) && columns ? { ...kept, columnDefinitions: columns } : kept;
      if (named !== kept) columns = undefined;
      yield `${JSON.stringify({ type, object: named })}\n`;
    }
  }
}
