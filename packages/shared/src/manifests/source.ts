import { isUtf8 } from "node:buffer";

/** The text of one input, and the names of places in it. */
export class Source {
  readonly name: string;
  readonly text: string;
  /** Whether bytes that are not text were replaced by U+FFFD. */
  readonly lossy: boolean;

  constructor(bytes: Uint8Array, name: string) {
    const encoding = encodingOf(bytes);
    this.name = name;
    const text = new TextDecoder(encoding).decode(bytes);
    this.text = text.includes("\r") ? text.replaceAll(/\r\n?/g, "\n") : text;
    this.lossy = encoding === "utf-8" && !isUtf8(bytes);
  }

  /** `FILE:LINE`. It counts from the start each time, so it is for errors only. */
  at(offset: number): string {
    let line = 1;
    for (let end = this.text.indexOf("\n"); end >= 0 && end < offset; end = this.text.indexOf("\n", end + 1))
      line++;
    return `${this.name}:${line}`;
  }
}

/** One top-level value of an input. */
export interface Document {
  value: unknown;
  offset: number;
  /** Where the maps in its lists start, if the format tells. */
  offsets?: ReadonlyMap<unknown, number>;
}

function encodingOf([first, second]: Uint8Array): string {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}
