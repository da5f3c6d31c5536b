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
  const cause = reason.replace(/(: | ").*/s, "");
  return `this is not valid YAML or JSON (${cause}); correct this line or one above it`;
}

/**
 * Inside quotes and brackets the parser wants lines indented and objects to tabs, and kubectl minds neither.
 * White space means nothing there, so this changes it to suit the parser.
 */
function respace(text: string, position: number): string {
  const lineStart = text.lastIndexOf("\n", position) + 1;
  if (/^[ \t]*$/.test(text.slice(lineStart, position)))
    return text.slice(0, lineStart) + PADDING + text.slice(lineStart);
  let start = position;
  while (/[ \t[{]/.test(text.charAt(start - 1))) start--;
  return text.slice(0, start) + text.slice(start, position).replaceAll("\t", " ") + text.slice(position);
}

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
      const position = error.mark?.position ?? 0;
      // What was never closed is best looked for where its lines stopped being indented.
      if (position >= text.length) throw refusal(at(padded[0] ?? given.length - 1), problemOf(error));
      const where = (): string => at(original(position));
      const respaced = error.reason === "deficient indentation" ? respace(text, position) : text;
      if (respaced === text || text.length > budget.bytesLeft) throw refusal(where(), problemOf(error));
      // Each attempt is paid for, so that their number is bounded.
      budget.spend("bytes", text.length, where);
      if (respaced.length > text.length) padded.push(text.lastIndexOf("\n", position) + 1);
      text = respaced;
    }
  }
}
