import { gzipSync } from "node:zlib";
import { MIB } from "../manifests/limits.ts";

/** `kubectl apply` copies a part, in base64, into an annotation, and annotations are capped at 256 KiB. */
const MAX_SLICE = 180 * 1024;
const MAX_WINDOW = 4 * MIB;
const NEWLINE = 0x0a;
const GZIP_SYSTEM_BYTE = 9;
const UNKNOWN_SYSTEM = 255;

function compress(bytes: Buffer): Buffer {
  const gzip = gzipSync(bytes);
  // The header would otherwise make the output differ between operating systems.
  gzip[GZIP_SYSTEM_BYTE] = UNKNOWN_SYSTEM;
  return gzip;
}

/** Cuts lines into gzips that each fit a part. A line is cut only if it does not fit one by itself. */
export function compressInSlices(lines: Buffer): Buffer[] {
  const slices: Buffer[] = [];
  let rest = lines;
  let window = MAX_WINDOW;
  let lineFits = true;
  while (rest.length > 0) {
    const firstLine = rest.indexOf(NEWLINE) + 1 || rest.length;
    const wholeLines = rest.lastIndexOf(NEWLINE, window - 1) + 1;
    const size: number = wholeLines || (lineFits ? firstLine : Math.min(window, firstLine));
    const gzip = compress(rest.subarray(0, size));
    window = Math.min(MAX_WINDOW, Math.floor((0.95 * size * MAX_SLICE) / gzip.length));
    if (gzip.length <= MAX_SLICE) {
      slices.push(gzip);
      rest = rest.subarray(size);
      lineFits = size >= firstLine;
    } else if (size === firstLine) lineFits = false;
  }
  return slices;
}
