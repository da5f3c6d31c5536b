import { parseJson, stringAt } from "@fleetward/shared/data/json";
import { UserError } from "@fleetward/shared/errors";
import { Candidates } from "./candidates.ts";
import type { Database } from "./database.ts";
import { fieldValue, type Entry } from "./entry.ts";
import type { InventoryPage, InventoryQuery, LabelRequirement } from "./query.ts";
import { indexedField, matchFor, MAX_ALTERNATIVES } from "./terms.ts";
import type { Task } from "./turns.ts";

export const PAGE_BYTES = 4 << 20;
const CHUNK = 250;

type Position = [member: string, namespace: string, name: string];
type Row = Pick<Entry, "namespace" | "name"> & { id: number; labels: string | null; fields: string | null };

function readPosition(token: string): Position {
  try {
    const value: unknown = JSON.parse(Buffer.from(token, "base64url").toString());
    if (Array.isArray(value) && value.length === 3 && value.every((part) => typeof part === "string"))
      return value as Position;
  } catch {
    // Refused below, like any other token that this store did not give.
  }
  throw new UserError("the continue token is not valid; list again without it");
}

function meets(labels: unknown, { key, operator, values }: LabelRequirement): boolean {
  const value = stringAt(labels, key);
  if (value === undefined) return operator === "NotIn" || operator === "DoesNotExist";
  if (operator === "In" || operator === "NotIn") return values.includes(value) === (operator === "In");
  if (operator === "Exists" || operator === "DoesNotExist") return operator === "Exists";
  const [own, bound] = [value, values[0] ?? ""].map((text) =>
    /^[-+]?\d+$/.test(text) ? BigInt(text) : undefined,
  );
  return own !== undefined && bound !== undefined && (operator === "Gt" ? own > bound : own < bound);
}

/** The next rows of a shelf that pass the tests which SQL can make. */
function rowsAfter(
  db: Database,
  query: InventoryQuery,
  shelf: { id: number; member: string },
  ids: number[] | undefined,
  after: Position,
): Row[] {
  const tests: [string, ...(string | number)[]][] = [
    // Other work runs between two reads, and may have dropped the shelf or given its id to another.
    [
      "EXISTS (SELECT 1 FROM shelves WHERE id = ? AND member = ? AND kind = ?)",
      shelf.id,
      shelf.member,
      query.kind,
    ],
  ];
  if (!ids) tests.push(["shelf = ?", shelf.id]);
  // A list and a sort each need a scratch table, which costs far more than reading one row.
  else if (ids.length === 1) tests.push(["id = ?", ...ids]);
  else tests.push(["id IN (SELECT value FROM json_each(?))", JSON.stringify(ids)]);
  if (query.namespace === undefined) tests.push(["(namespace, name) > (?, ?)", after[1], after[2]]);
  else tests.push(["namespace = ? AND name > ?", query.namespace, after[2]]);
  if (query.name !== undefined) tests.push(["name = ?", query.name]);
  if (query.nameContains) tests.push(["instr(name, ?)", query.nameContains]);
  if (query.image) tests.push(["instr(images, ?)", query.image]);
  return db.all(
    `SELECT id, namespace, name${query.labels?.length ? ", labels" : ""}${query.fields?.length ? ", fields" : ""} FROM objects
     WHERE ${tests.map(([sql]) => sql).join(" AND ")} ORDER BY namespace, name LIMIT ${CHUNK}`,
    ...tests.flatMap(([, ...values]) => values),
  );
}

/** The object's JSON, if it passes the remaining tests. */
function bodyIfMatching(
  db: Database,
  { labels = [], fields = [] }: InventoryQuery,
  row: Row,
): string | undefined {
  const own: unknown = row.labels && JSON.parse(row.labels);
  if (!labels.every((requirement) => meets(own, requirement))) return undefined;
  let json: string | undefined;
  let object: unknown;
  const body = (): string =>
    (json ??= db.get<Entry>("SELECT json FROM bodies WHERE id = ?", row.id)?.json ?? "null");
  const indexed = row.fields ? (JSON.parse(row.fields) as string[]) : [];
  const passes = fields.every(({ path, value, negated }) => {
    const actual = indexed[indexedField(path)] ?? fieldValue((object ??= parseJson(body())), path);
    return (actual === value) !== negated;
  });
  return passes ? body() : undefined;
}

/** Finds one page. It pauses often, so that a search which no index helps holds nobody else up. */
export function* search(db: Database, query: InventoryQuery): Task<InventoryPage> {
  const start = query.continue ? readPosition(query.continue) : undefined;
  const rows: InventoryPage["rows"] = [];
  const sql = `SELECT image FROM images WHERE kind = ? AND instr(image, ?) LIMIT ${MAX_ALTERNATIVES + 1}`;
  const images = query.image ? db.all<{ image: string }>(sql, query.kind, query.image) : undefined;
  if (images?.length === 0) return { rows };
  const match = matchFor(
    query,
    images?.map(({ image }) => image),
  );
  const candidates = match === undefined ? undefined : new Candidates(db, match);
  const members = query.members && new Set(query.members);
  const shelves = db.all<{ id: number; member: string }>(
    "SELECT id, member FROM shelves WHERE kind = ? AND plural = coalesce(?, plural) AND member >= ? ORDER BY member",
    query.kind,
    query.plural ?? null,
    start?.[0] ?? "",
  );
  let bytes = 0;
  let last: Position | undefined;
  for (const shelf of shelves) {
    const { member } = shelf;
    if (members && !members.has(member)) continue;
    const ids = candidates?.on(shelf.id);
    if (ids?.length === 0) continue;
    let after: Position = member === start?.[0] ? start : [member, "", ""];
    let chunk: Row[];
    do {
      chunk = rowsAfter(db, query, shelf, ids, after);
      for (const row of chunk) {
        after = [member, row.namespace, row.name];
        const json = bodyIfMatching(db, query, row);
        if (json === undefined) continue;
        bytes += json.length;
        if (last && (rows.length >= query.limit || bytes > PAGE_BYTES))
          return { rows, continue: Buffer.from(JSON.stringify(last)).toString("base64url") };
        rows.push({ member, json });
        last = after;
      }
      yield;
    } while (chunk.length === CHUNK);
  }
  return { rows };
}
