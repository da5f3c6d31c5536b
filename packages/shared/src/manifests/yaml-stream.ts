import { EVENT_ID, parseEvents, YAMLException, type Event } from "js-yaml";
import { MAX_DEPTH, refusal, TOO_DEEP, type Budget } from "./limits.ts";
import type { Document, Source } from "./source.ts";
import { YamlValues } from "./yaml-values.ts";

function eventsOf(text: string, at: (offset: number) => string): Event[] {
  try {
    // The parser counts a scalar as a level; the exact limit is checked as values are built.
    return parseEvents(text, { maxDepth: MAX_DEPTH + 5 });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const where = at(Math.min(error.mark?.position ?? 0, text.length - 1));
    if (error.reason.includes("maxDepth")) throw refusal(where, TOO_DEEP);
    // Some reasons end in a piece of the input, which may be a Secret's.
    const reason = error.reason.replace(/(: | ").*/s, "");
    throw refusal(where, `this is not valid YAML or JSON (${reason}); correct this line or one above it`);
  }
}

function documentOf(source: Source, start: number, end: number, budget: Budget): Document {
  const at = (offset: number): string => source.at(start + offset);
  const slice = source.text.slice(start, end);
  const text = slice.endsWith("\n") ? slice : `${slice}\n`;
  const events = eventsOf(text, at);
  const second = events.findIndex((event, index) => index > 0 && event.type === EVENT_ID.DOCUMENT);
  // kubectl would drop the rest in silence, and in a pack what is dropped gets deleted.
  if (second >= 0 && events.slice(second).some((event) => "start" in event))
    throw refusal(
      at(text.search(/^(\.\.\.|\uFEFF?---)/m)),
      "another document follows; put --- on a line before it",
    );
  return new YamlValues(text, events, budget, at).document(start);
}

/** Like kubectl, this cuts the text at every line that starts with `---`, and only then parses it. */
export function* yamlDocuments(source: Source, from: number, budget: Budget): Generator<Document> {
  const separator = /(?<=^|\n)---([^\n]*)\n?/g;
  separator.lastIndex = from;
  let start = from;
  for (const match of source.text.matchAll(separator)) {
    if (!/^\s*(#|$)/.test(match[1] ?? ""))
      throw refusal(source.at(match.index), "only a comment may follow ---; move the rest to the next line");
    if (match.index > start) yield documentOf(source, start, match.index, budget);
    start = match.index + match[0].length;
  }
  yield documentOf(source, start, source.text.length, budget);
}
