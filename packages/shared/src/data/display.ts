import { stripVTControlCharacters } from "node:util";

/** Control characters, line separators, and the marks that reorder text on the screen. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Text on one line, with nothing that a terminal would act on. Members write some of what the hub shows. */
export function printable(text: string): string {
  return stripVTControlCharacters(text.replaceAll(/[\t\n\r]+/g, " ")).replaceAll(UNPRINTABLE, "");
}

/** JSON or YAML's double-quoted form, with the characters that they may leave bare escaped too. */
export function escapeUnprintable(serialised: string): string {
  return serialised.replaceAll(UNPRINTABLE, (character) =>
    character === "\n" ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function isPrintable(text: string): boolean {
  return text.search(UNPRINTABLE) < 0;
}

/** A length of time in its largest unit that counts two or more, such as `90s` or `3d`. */
export function roughDuration(ms: number): string {
  const units = [
    ["d", 86_400_000],
    ["h", 3_600_000],
    ["m", 60_000],
  ] as const;
  const [unit, size] = units.find(([, length]) => ms >= 2 * length) ?? ["s", 1000];
  return `${Math.max(0, Math.floor(ms / size))}${unit}`;
}
