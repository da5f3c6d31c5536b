// Helm has no setting that makes a rendering repeatable, or that hides its built-in API versions. So before it runs, the
// calls that matter are rewritten to go through the templates in `relay-templates.ts`. No line moves.
import { digestText } from "../data/digest.ts";
import { GENERATORS, type Generator } from "./functions.ts";

export const TIME_LAYOUT = "2006-01-02T15:04:05Z07:00";

const AS_TYPE: Record<Generator["result"], string> = {
  text: "",
  certificate: " | fromJson",
  number: " | atoi",
  time: ` | toDate "${TIME_LAYOUT}"`,
};

/** What takes a function's place, and what is piped after its arguments. */
type Detour = [start: string, end: string];

const DETOURS = new Map<string, Detour>([
  ["lookup", ["list", ' | include "fleetward.lookup" | fromJson']],
  ["tpl", ["list", ' | include "fleetward.tpl"']],
  // Go lists a map in a new order each time.
  ["values", ["list", ' | include "fleetward.values" | fromJsonArray']],
  ["keys", ["keys", " | sortAlpha"]],
]);

/** Finds text that may need rewriting. Go reads this pattern too. */
export const REWRITTEN = `\\b(${[...GENERATORS.keys(), ...DETOURS.keys(), "APIVersions"].join("|")})\\b`;

const TOKEN =
  /\s-\}\}|\}\}|\/\*[^]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.)*"?|`[^`]*`?|'(?:[^'\\\n]|\\.)*'?|[$.][\w.]*|\d[\w.]*|\w+|[^]/y;
const STARTS_COMMAND = new Set(["=", "if", "else", "with", "range"]);
const API_VERSIONS = /^(.*\.APIVersions)((?:\.Has)?)$/;
/** How much of a line on each side of a call identifies it. */
const SITE_CHARS = 120;

function detourOf(name: string, site: () => string): Detour | undefined {
  const generator = GENERATORS.get(name);
  if (!generator) return DETOURS.get(name);
  const detour: Detour = [
    `list "${name}" "${site()}"`,
    ` | include "fleetward.make"${AS_TYPE[generator.result]}`,
  ];
  // It may stand as an argument, or before a field.
  return generator.arity === 0 ? [`(${detour.join("")})`, ""] : detour;
}

function siteAt(file: string, text: string, at: number): string {
  const before =
    text
      .slice(Math.max(0, at - SITE_CHARS), at)
      .split("\n")
      .at(-1) ?? "";
  const [after = ""] = text.slice(at, at + SITE_CHARS).split("\n");
  // Without digits, so that a longer password is still the same one.
  return digestText(`${file} ${before}${after.replace(/^(\w+) \d+/, "$1")}`.replaceAll(/\s/g, "")).slice(
    0,
    12,
  );
}

/** `base` is the bracket that the fields follow, if any. Whatever is not Helm's own list stays as it is. */
function ownVersions(base: string, fields: string): string {
  const [, path, method] = API_VERSIONS.exec(fields) ?? [];
  const all = base + path;
  const own = `(slice ${all} (include "fleetward.firstVersion" ${all}) (sub (len ${all}) 1))`;
  return path ? `(or (and (hasSuffix "VersionSet" (typeOf ${all})) ${own}) ${all})${method}` : base + fields;
}

/** Rewrites the action that opens at `start`, and gives where it ends. */
function rewriteAction(file: string, text: string, start: number, out: string[]): number {
  /** For each open bracket: what is to follow its present command. */
  const ends = [""];
  /** Where in `out` each open bracket is, and where the last closed one began. */
  const [opens, closed] = [[] as number[], { at: 0 }];
  let [at, atCommand, named] = [start, true, false];
  const endCommand = (): void => void out.push(ends.pop() ?? "");
  while (at < text.length) {
    TOKEN.lastIndex = at;
    const [token = ""] = TOKEN.exec(text) ?? [];
    const [position, isLast] = [at, /^(\s-)?\}\}$/.test(token)];
    at += token.length;
    if (isLast || token === ")" || token === "|") endCommand();
    if (token === "(" || token === "|") ends.push("");
    if (token === "(") opens.push(out.length);
    if (token === ")") closed.at = opens.pop() ?? out.length;
    const isCall = atCommand || GENERATORS.get(token)?.arity === 0;
    const detour = isCall ? detourOf(token, () => siteAt(file, text, position)) : undefined;
    if (detour?.[1]) ends[Math.max(ends.length - 1, 0)] = `${detour[1]} `;
    const base = token.startsWith(".") && text[position - 1] === ")" ? out.splice(closed.at).join("") : "";
    out.push(detour?.[0] ?? (/^[$.]/.test(token) ? ownVersions(base, token) : token));
    if (isLast) break;
    if (/^\s$/.test(token) || (token === "-" && position === start)) continue;
    atCommand = named || token === "(" || token === "|" || STARTS_COMMAND.has(token);
    named = token === "template" || token === "block";
  }
  return at;
}

/** `file` tells one template's calls from another's. What is not a valid template stays invalid, for Helm to report. */
export function rewriteTemplate(file: string, text: string): string {
  if (!new RegExp(REWRITTEN).test(text)) return text;
  const out: string[] = [];
  let done = 0;
  for (let open = text.indexOf("{{"); open >= 0; open = text.indexOf("{{", done)) {
    out.push(text.slice(done, open + 2));
    done = rewriteAction(file, text, open + 2, out);
  }
  return out.join("") + text.slice(done);
}
