import { createContext, Script } from "node:vm";
import { Environment, EvaluationError, ParseError, type ParseResult } from "@marcbachmann/cel-js";
import { isRecord, stringAt } from "../data/json.ts";
import type { KubeObject } from "../kube/resource.ts";

const BUDGET_MS = 200;
/** How long an expression that overran is not tried again, so that it cannot stall an agent once per object. */
const REST_MS = 60_000;
const MAX_CACHED = 1000;
const TOO_SLOW = `takes more than ${BUDGET_MS} ms; simplify it`;

const environment = new Environment({
  enableOptionalTypes: true,
  homogeneousAggregateLiterals: false,
  limits: { maxAstNodes: 1000, maxDepth: 50 },
}).registerVariable("self", "dyn");

/** A program, or what is wrong with the expression. */
type Compiled = ParseResult | string;

const cache = new Map<string, { compiled: Compiled; until: number }>();

function remember(expression: string, compiled: Compiled, until = Infinity): Compiled {
  if (cache.size >= MAX_CACHED) cache.clear();
  cache.set(expression, { compiled, until });
  return compiled;
}

function compile(expression: string): Compiled {
  try {
    const program = environment.parse(expression);
    const { error, type } = program.check();
    if (error) return `is not valid CEL: ${error.summary}`;
    return type === "bool" || type === "dyn" ? program : `gives ${type}, not true or false`;
  } catch (error) {
    return `is not valid CEL: ${error instanceof ParseError ? error.summary : "it is nested too deeply"}`;
  }
}

function programOf(expression: string): Compiled {
  const cached = cache.get(expression);
  return cached && cached.until > Date.now() ? cached.compiled : remember(expression, compile(expression));
}

/** What is wrong with an expression whatever the object, worded to follow "the rule". */
export function expressionFault(expression: string): string | undefined {
  const program = programOf(expression);
  return typeof program === "string" ? program : undefined;
}

/** Whole numbers are CEL's `int`, as in Kubernetes. In a Map, no key can be mistaken for a built-in property. */
function toCel(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toCel);
  if (isRecord(value)) return new Map(Object.entries(value).map(([key, item]) => [key, toCel(item)]));
  if (JSON.isRawJSON(value)) return BigInt(JSON.stringify(value));
  return typeof value === "number" && Number.isSafeInteger(value) ? BigInt(value) : value;
}

// The library has no cost limit. A script's timeout interrupts its loops and regular expressions alike.
const slot: { task?: () => unknown } = createContext({});
const callTask = new Script("task()");

function isTimeout(error: unknown): boolean {
  return stringAt(error, "code") === "ERR_SCRIPT_EXECUTION_TIMEOUT";
}

function withinBudget(task: () => unknown): unknown {
  const start = process.threadCpuUsage();
  slot.task = task;
  try {
    for (;;) {
      try {
        return callTask.runInContext(slot, { timeout: BUDGET_MS });
      } catch (error) {
        // On a busy machine the time can pass without the expression having had it.
        const { user, system } = process.threadCpuUsage(start);
        if (!isTimeout(error) || (user + system) / 1000 >= BUDGET_MS / 2) throw error;
      }
    }
  } finally {
    delete slot.task;
  }
}

/** The library's messages can quote the object's values, so only its code and the user's own text are given. */
function describeFailure(error: unknown, expression: string): string {
  if (!(error instanceof EvaluationError)) return "cannot be evaluated: a value is out of range";
  const { node } = error;
  const place = node ? ` at ${expression.slice(node.start, node.end).slice(0, 200)}` : "";
  return `cannot be evaluated: ${error.code.replaceAll("_", " ")}${place}`;
}

/** Undefined when the expression is true of the object; otherwise why not, worded to follow "the rule". */
export function whyNotTrue(expression: string, object: KubeObject): string | undefined {
  const program = programOf(expression);
  if (typeof program === "string") return program;
  const self = toCel(object);
  try {
    const result = withinBudget(() => program({ self }));
    if (typeof result !== "boolean") return "does not give true or false";
    return result ? undefined : `is false: ${expression.replace(/\s+/g, " ").trim().slice(0, 200)}`;
  } catch (error) {
    if (!isTimeout(error)) return describeFailure(error, expression);
    remember(expression, TOO_SLOW, Date.now() + REST_MS);
    return TOO_SLOW;
  }
}
