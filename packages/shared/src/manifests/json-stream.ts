import { parseJson } from "../data/json.ts";
import { MAX_DEPTH, refusal, TOO_DEEP, type Budget } from "./limits.ts";
import type { Document, Source } from "./source.ts";

function endOfString(text: string, opening: number): number {
  for (let end = text.indexOf('"', opening + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let slashes = 0;
    while (text[end - 1 - slashes] === "\\") slashes++;
    if (slashes % 2 === 0) return end;
  }
  return text.length;
}

/** Finds the bracket that closes the one at `start`, and measures the value before any of it is built. */
function measure(source: Source, start: number): { end: number; values: number } {
  const { text } = source;
  let depth = 0;
  let values = 1;
  for (let index = start; index < text.length; index++) {
    const character = text[index];
    if (character === '"') index = endOfString(text, index);
    else if (character === "," || character === ":") values++;
    else if (character === "{" || character === "[") {
      values++;
      if (++depth > MAX_DEPTH) throw refusal(source.at(index), TOO_DEEP);
    } else if ((character === "}" || character === "]") && --depth === 0) return { end: index + 1, values };
  }
  return { end: text.length, values };
}

/** A number such as 1e999 parses to Infinity, which would be written as null. */
function overflows(value: unknown): boolean {
  if (typeof value === "number") return !Number.isFinite(value);
  return typeof value === "object" && value !== null && Object.values(value).some(overflows);
}

/** The JSON objects at the start of the text, and the offset of whatever follows them. */
export function jsonDocuments(source: Source, budget: Budget): { documents: Document[]; rest?: number } {
  const documents: Document[] = [];
  const token = /[^ \t\r\n]/g;
  for (let found = token.exec(source.text); found; found = token.exec(source.text)) {
    const offset = found.index;
    if (found[0] !== "{") return { documents, rest: offset };
    const { end, values } = measure(source, offset);
    budget.spend("values", values, () => source.at(offset));
    const text = source.text.slice(offset, end);
    let value: unknown;
    try {
      value = parseJson(text);
    } catch {
      return { documents, rest: offset };
    }
    if (/\de\+?\d{3}/i.test(text) && overflows(value))
      throw refusal(source.at(offset), "the object holds a number that is too large; put it in quotes");
    documents.push({ value, offset });
    token.lastIndex = end;
  }
  return { documents };
}
