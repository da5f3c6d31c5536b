import { ANNOTATION } from "../api/names.ts";
import { celEntry, celString, IS_OWN_APPLY } from "./policy.ts";
import { UNLOCK_HINT } from "./unlocked.ts";

/** A controller's request that the guard denied, as the guard's message describes it. */
export interface Denial {
  operation: "UPDATE" | "DELETE";
  key: string;
  user: string;
  /** JSON Pointers, but with a list item's key for its index: `/ports/[port=80+protocol=TCP]/name`. */
  fields: string[];
}

/** A field that lies deeper is named by its ancestor at this depth. */
const MAX_DEPTH = 12;
/** An Event's message may hold 1,024 characters, and the rest of the denial needs room too. */
const MAX_FIELDS_LENGTH = 500;

/** CEL: the set of fields that Fleetward owns in one version of the object. */
function owned(subject: string): string {
  return `dyn(${subject}.metadata.?managedFields.orValue([]).map(e, ${IS_OWN_APPLY}, e.fieldsV1)[?0].orValue({}))`;
}

/**
 * CEL: the paths that are in one set of managed fields and not in another, with a tab before each step. `pN` holds
 * the two sets and the path to them. CEL has no recursion, so each level is written out.
 */
function lostPaths(depth: number): string {
  const [before, after, path] = [0, 1, 2].map((index) => `p${depth}[${index}]`);
  if (depth === MAX_DEPTH) return `string(${path})`;
  const isLostWhole = `size(${before}) == 0 || ("." in ${before} && !("." in ${after}))`;
  const differs = `k != "." && (!(k in ${after}) || ${after}[k] != ${before}[k])`;
  // The key of a set's item is its value.
  const child = `[${before}[k], dyn(${after}[?k].orValue({})), dyn(${path} + (k.startsWith("v:") ? "" : "\\t" + k))]`;
  return `${isLostWhole} ? string(${path}) : ${before}.map(k, ${differs}, ${child}).map(p${depth + 1}, ${lostPaths(depth + 1)}).join(",")`;
}

/** These leave no quote or space, so the paths read the same however a controller's log escapes the message. */
const SPELLING = [
  ["~", "~0"],
  ["/", "~1"],
  ["\tf:", "/"],
  ["\tk:{", "/["],
  ['":', "="],
  [',"', "+"],
  ['"', ""],
  ["}", "]"],
].map((pair) => `.replace(${pair.map(celString).join(", ")})`);

const FIELDS = [
  `[[${owned("oldObject")}, ${owned("object")}, dyn("")]]`,
  `.map(p0, ${lostPaths(0)})`,
  `.map(s, s${SPELLING.join("")})`,
  // Adding an access field that the author left out takes nothing from Fleetward.
  '.map(s, s == "" ? variables.changedAccess.join(",") : s)',
  `.map(s, size(s) > ${MAX_FIELDS_LENGTH} ? s.substring(0, ${MAX_FIELDS_LENGTH}) + "..." : s)[0]`,
].join("");

const MESSAGE = "this object is managed by Fleetward; make the change on the hub";
const REQUEST = `". Fleetward denied " + request.operation + " of " + ${celEntry("variables.subject", "annotations", ANNOTATION.object)} + " by " + request.userInfo.username`;
const DETAIL = `${REQUEST} + (object == null ? ";" : " at " + ${FIELDS} + "; apply.ignoreFields hands fields over")`;

/**
 * What the member's guard says when it denies a request. `variables.subject` is the placed object. A denial leaves no
 * trace but this text, so a controller's also says who was denied what.
 *
 * The API server evaluates the message of allowed requests too, and denies them if that exhausts the policy's cost
 * budget. As one expression it has a tenth of the budget at most, and past that only falls back to `message`.
 */
export const DENIAL = {
  message: MESSAGE,
  messageExpression: `${celString(`${MESSAGE}, where it belongs to the placement `)} + ${celEntry("variables.subject", "annotations", ANNOTATION.placement)} + (variables.byController && variables.wasPlaced ? ${DETAIL} : "") + ${UNLOCK_HINT}`,
};

const DENIED =
  /Fleetward denied (UPDATE|DELETE) of ([\w.:@/-]{1,600}) by (system:[\w.:@-]{1,330})(?: at ([^;\n]{0,600}))?;/g;

/** The denials that a text quotes. Anyone can write such a text, so none of it is known to be true. */
export function denialsIn(text: string): Denial[] {
  return [...text.matchAll(DENIED)].map(([, operation, key = "", user = "", fields]) => ({
    operation: operation === "DELETE" ? operation : "UPDATE",
    key,
    user,
    fields: fields ? fields.split(",") : [],
  }));
}
