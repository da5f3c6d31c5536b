import { LABEL_KEY, LABEL_VALUE } from "@fleetward/shared/api/schema";
import { truncate } from "@fleetward/shared/errors";
import { StatusError } from "@fleetward/shared/kube/status-error";
import type { FieldRequirement, LabelRequirement, InventoryQuery } from "../query.ts";

const MAX_LENGTH = 4096;
const MAX_TERMS = 20;
const MAX_VALUES = 100;
const MAX_PATH = 16;
const MAX_TEXT = 512;

const PRESENCE = /^(!?)\s*([^\s!=<>(),]+)$/;
const COMPARISON = /^([^\s!=<>(),]+)\s*(==?|!=|<|>)\s*(\S*)$/;
const SET = /^([^\s!=<>(),]+)\s+(in|notin)\s*\(([^()]*)\)$/;
const FIELD = /^\s*\.?([-\w/]+(?:\.[-\w/]+)*)\s*(==?|!=)((?:[^\\=]|\\[\\,=])*)$/s;
const OPERATORS: Record<string, LabelRequirement["operator"]> = {
  "=": "In",
  "==": "In",
  in: "In",
  "!=": "NotIn",
  notin: "NotIn",
  ">": "Gt",
  "<": "Lt",
};

function bad(type: string, text: string, remedy: string): StatusError {
  return new StatusError(400, `cannot read "${truncate(text, 100)}" in the ${type} selector; ${remedy}`);
}

/** Splits at the commas that `token` finds. What else it finds may hold commas. */
function terms(type: string, text: string, token: RegExp): string[] {
  if (text.length > MAX_LENGTH) throw bad(type, text, `keep it to ${MAX_LENGTH} characters`);
  if (text.trim() === "") return [];
  const commas = [...text.matchAll(token)].filter(([found]) => found === ",").map(({ index }) => index);
  if (commas.length >= MAX_TERMS) throw bad(type, text, `keep it to ${MAX_TERMS} terms`);
  return [-1, ...commas].map((comma, i) => text.slice(comma + 1, commas[i]));
}

function labelRequirement(term: string): LabelRequirement {
  const presence = PRESENCE.exec(term);
  const set = SET.exec(term);
  const [, compared, sign = "", operand = ""] = set ?? COMPARISON.exec(term) ?? [];
  const key = presence?.[2] ?? compared;
  if (key === undefined)
    throw bad("label", term, "write key=value, key!=value, key in (a,b), key notin (a,b), key or !key");
  if (!LABEL_KEY.test(key)) throw bad("label", key, "it is not a label's name");
  const operator = OPERATORS[sign];
  if (!operator) return { key, operator: presence?.[1] ? "DoesNotExist" : "Exists", values: [] };
  const values = set ? operand.split(",").map((value) => value.trim()) : [operand];
  if (values.length > MAX_VALUES) throw bad("label", term, `keep it to ${MAX_VALUES} values`);
  const invalid = values.find((value) => !LABEL_VALUE.test(value));
  if (invalid !== undefined) throw bad("label", invalid, "it is not a label's value");
  if ((operator === "Gt" || operator === "Lt") && !/^\d{1,15}$/.test(operand))
    throw bad("label", term, `${sign} takes a whole number`);
  return { key, operator, values };
}

export function parseLabelSelector(text: string): LabelRequirement[] {
  return terms("label", text, /\([^()]*\)|,/g).map((term) => labelRequirement(term.trim()));
}

/** Kubernetes' syntax, for any field. A backslash escapes a comma, an equals sign or itself. */
export function parseFieldSelector(text: string): FieldRequirement[] {
  return terms("field", text, /\\.|,/gs)
    .filter((term) => term !== "")
    .map((term) => {
      const [, field, sign, value = ""] = FIELD.exec(term) ?? [];
      if (field === undefined) throw bad("field", term, "write a.b=value or a.b!=value");
      const path = field.split(".");
      if (path.length > MAX_PATH) throw bad("field", field, `keep a path to ${MAX_PATH} parts`);
      return { path, value: value.replaceAll(/\\(.)/g, "$1"), negated: sign === "!=" };
    });
}

function textOf(query: URLSearchParams, name: string): string | undefined {
  const value = query.get(name) || undefined;
  if (value && value.length > MAX_TEXT) throw new StatusError(400, `keep ${name} to ${MAX_TEXT} characters`);
  return value;
}

/** What a list's query parameters ask for. With no limit, it is infinite. */
export function parseFilters(query: URLSearchParams): Omit<InventoryQuery, "kind"> {
  const limit = query.get("limit") || "0";
  if (!/^\d{1,15}$/.test(limit)) throw new StatusError(400, "limit must be a whole number, or 0 for all");
  const fields = parseFieldSelector(query.get("fieldSelector") ?? "");
  return {
    // The store finds a name by an index, and any other field by reading objects.
    name:
      fields.find(({ path, negated }) => !negated && path.join(".") === "metadata.name")?.value || undefined,
    nameContains: textOf(query, "name"),
    image: textOf(query, "image"),
    labels: parseLabelSelector(query.get("labelSelector") ?? ""),
    fields,
    limit: Number(limit) || Infinity,
    continue: query.get("continue") || undefined,
  };
}
