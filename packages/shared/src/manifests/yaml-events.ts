import { parseEvents, YAMLException, type Event } from "js-yaml";
import { MAX_DEPTH, refusal, TOO_DEEP, type Budget } from "./limits.ts";

const PADDING = " ".repeat(64);

export interface ParsedYaml {
  events: Event[];
  /** The text that the events point into. */
  text: string;
  /** Turns an offset in that text into one in the text that was given. */
  original: (offset: number) => number;
}

function problemOf({ reason }: YAMLException): string {
  if (reason.includes("maxDepth")) return TOO_DEEP;
  // Some reasons end in a piece of the input, which may be a Secret's.
  return `this is not valid YAML or JSON (${reason.replace(/(: | ").*/s, "")}); correct this line or one above it`;
}

/**
 * Inside quotes and brackets, the standard wants lines indented and kubectl does not care. Spaces mean nothing
 * there, so a line that the parser objects to is padded. Each new attempt is paid for from the budget.
 */
export function parseYaml(given: string, budget: Budget, at: (offset: number) => string): ParsedYaml {
  const padded: number[] = [];
  const original = (offset: number): number =>
    padded.reduceRight((moved, pad) => (moved < pad ? moved : Math.max(pad, moved - PADDING.length)), offset);
  for (let text = given; ;) {
    try {
      // The parser counts a scalar as a level; the exact limit is checked as values are built.
      return { events: parseEvents(text, { maxDepth: MAX_DEPTH + 5 }), text, original };
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const position = Math.min(error.mark?.position ?? 0, text.length - 1);
      const where = (): string => at(original(position));
      if (
        error.reason !== "deficient indentation" ||
        position === text.length - 1 ||
        text.length > budget.bytesLeft
      ) {
        // What was never closed is best looked for where its lines stopped being indented.
        const unclosed = position === text.length - 1 && padded[0] !== undefined;
        throw refusal(unclosed ? at(padded[0] ?? 0) : where(), problemOf(error));
      }
      budget.spend("bytes", text.length, where);
      const lineStart = text.lastIndexOf("\n", position) + 1;
      padded.push(lineStart);
      text = text.slice(0, lineStart) + PADDING + text.slice(lineStart);
    }
  }
}
