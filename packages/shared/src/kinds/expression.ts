import { estimate } from "../cel/estimate.ts";
import { evaluate } from "../cel/evaluate.ts";
import { CelError, LimitError, MAX_STEPS, Meter } from "../cel/meter.ts";
import { compilePattern } from "../cel/patterns.ts";
import { parse, type Term } from "../cel/syntax.ts";
import { fromJson } from "../cel/values.ts";
import type { KubeObject } from "../kube/resource.ts";

const MAX_CACHED = 1000;

interface Program {
  term: Term;
  patterns: ReadonlySet<string>;
}

/** A program, or what is wrong with the expression. */
const cache = new Map<string, Program | string>();

function compile(expression: string): Program | string {
  try {
    const term = parse(expression);
    const { type, steps, patterns } = estimate(term);
    if (type !== "bool" && type !== "dyn") return `gives ${type}, not true or false`;
    return steps <= MAX_STEPS
      ? { term, patterns }
      : `is too costly: its loops and values come to more than ${MAX_STEPS.toLocaleString("en")} steps`;
  } catch (error) {
    if (error instanceof CelError) return `is not valid CEL: ${error.message}`;
    throw error;
  }
}

function programOf(expression: string): Program | string {
  const program = cache.get(expression) ?? compile(expression);
  if (cache.size >= MAX_CACHED) cache.clear();
  cache.set(expression, program);
  return program;
}

/**
 * What is wrong with an expression whatever the object, worded to follow "the rule". Expressions that are checked
 * together share a meter, which bounds the time spent compiling their patterns.
 */
export function expressionFault(expression: string, meter = new Meter()): string | undefined {
  const program = programOf(expression);
  if (typeof program === "string") return program;
  try {
    for (const pattern of program.patterns) compilePattern(pattern, meter);
    return undefined;
  } catch (error) {
    if (error instanceof LimitError)
      return "is too costly: its patterns are too large, alone or with those of earlier rules";
    if (error instanceof CelError) return `is not valid CEL: ${error.message}`;
    throw error;
  }
}

/** Gives the user's own text, and never a value from the object. */
function describeFailure(error: unknown, expression: string): string {
  if (error instanceof LimitError) return `was stopped, since ${error.message}; simplify it`;
  if (!(error instanceof CelError)) return "cannot be evaluated: a value is too large or nested too deeply";
  const place = error.at ? ` at ${expression.slice(error.at.start, error.at.end).slice(0, 200)}` : "";
  return `cannot be evaluated: ${error.message}${place}`;
}

/** Undefined when the expression is true of the object; otherwise why not, worded to follow "the rule". */
export function whyNotTrue(expression: string, object: KubeObject): string | undefined {
  try {
    const program = programOf(expression);
    if (typeof program === "string") return program;
    const result = evaluate(program.term, fromJson(object));
    if (typeof result !== "boolean") return "does not give true or false";
    return result ? undefined : `is false: ${expression.replace(/\s+/g, " ").trim().slice(0, 200)}`;
  } catch (error) {
    return describeFailure(error, expression);
  }
}
