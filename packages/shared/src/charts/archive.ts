// Makes a fetched archive fit to give to Helm. It is opened in memory, so no name in it ever reaches the file system.
import { posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { packTar, unpackTar } from "modern-tar";
import { isRecord, parseJson } from "../data/json.ts";
import { truncate } from "../errors.ts";
import { MIB } from "../manifests/limits.ts";
import { RELAY_TEMPLATES } from "./relay-templates.ts";
import { rewriteTemplate } from "./rewrite.ts";
import { CHART_LIMITS, ChartError } from "./tools.ts";

const MAX_NESTING = 5;
const TEMPLATE = /^(charts\/[^/]+\/)*templates\//;
const SCHEMA = /^(charts\/[^/]+\/)*values\.schema\.json$/;
/** Helm takes the name of a folder that ends so for an archive's too. */
const SUBCHART = /^(charts\/[^/]+\/)*charts\/[^/]+\.tgz$/;
const REFERENCES = ["$ref", "$dynamicRef", "$recursiveRef"];
/** Helm has these built in. */
const DIALECT = /^https?:\/\/json-schema\.org\/(draft-0[467]\/|draft\/20(19-09|20-12)\/)?schema#?$/;

type Files = Map<string, Buffer>;

interface Room {
  bytes: number;
  files: number;
}

async function open(archive: Buffer, room: Room): Promise<Files> {
  const entries = await promisify(gunzip)(archive, { maxOutputLength: Math.max(room.bytes, 1) })
    .then((tar) => {
      room.bytes -= tar.length;
      return unpackTar(tar);
    })
    .catch((error: unknown) => {
      throw new ChartError(
        error instanceof RangeError
          ? `the chart unpacks to more than the limit of ${CHART_LIMITS.unpackedBytes / MIB} MiB`
          : "the chart is not a gzipped tar archive; package it with `helm package`",
      );
    });
  if ((room.files -= entries.length) < 0)
    throw new ChartError(`the chart has more than the limit of ${CHART_LIMITS.files} files`);
  const files: Files = new Map();
  for (const { header, data } of entries) {
    if (header.type !== "file") continue;
    // As Helm reads a name: the first folder does not count, and a backslash may stand for a slash.
    const name = posix.normalize(header.name.split(/[\\/]/).slice(1).join("/"));
    if (/^(\.\.?(\/|$)|\/)/.test(name))
      throw new ChartError(
        `the chart's file ${JSON.stringify(truncate(header.name, 200))} lies outside its folder`,
      );
    files.set(name, Buffer.from(data ?? []));
  }
  return files;
}

async function close(files: Files): Promise<Buffer> {
  const entries = [...files].map(([name, body]) => ({
    header: { name: `chart/${name}`, size: body.length },
    body,
  }));
  return promisify(gzip)(await packTar(entries), { level: 1 });
}

/** Helm would fetch, or read from disk, whatever a schema refers to. Without such a reference, a value goes unchecked. */
function withoutOutsideReferences(name: string, bytes: Buffer): Buffer {
  const isOutside = (key: string, value: unknown): boolean =>
    typeof value === "string" &&
    (key === "$schema" ? !DIALECT.test(value) : REFERENCES.includes(key) && !value.startsWith("#"));
  try {
    const schema = parseJson(new TextDecoder().decode(bytes).trim() || "{}");
    if (!isRecord(schema) && typeof schema !== "boolean") throw new TypeError("not a schema");
    return Buffer.from(
      JSON.stringify(schema, (key, value: unknown) => (isOutside(key, value) ? undefined : value)),
    );
  } catch {
    throw new ChartError(`the chart's ${truncate(name, 200)} is not a JSON schema; correct the chart`);
  }
}

async function prepareFiles(archive: Buffer, within: string[], room: Room): Promise<Files> {
  if (within.length > MAX_NESTING)
    throw new ChartError(`the chart nests archives more than ${MAX_NESTING} deep`);
  const files = await open(archive, room);
  for (const [name, bytes] of files) {
    if (SUBCHART.test(name)) {
      const folder = name.replace(/(-v?\d+\.\d.*)?\.tgz$/, "");
      files.set(name, await close(await prepareFiles(bytes, [...within, folder], room)));
    } else if (SCHEMA.test(name)) files.set(name, withoutOutsideReferences(name, bytes));
    else if (TEMPLATE.test(name)) {
      // Latin-1 gives every byte back as it was.
      files.set(
        name,
        Buffer.from(rewriteTemplate([...within, name].join("/"), bytes.toString("latin1")), "latin1"),
      );
      await setImmediate();
    }
  }
  return files;
}

export async function prepareArchive(archive: Buffer): Promise<Buffer> {
  const files = await prepareFiles(archive, [], {
    bytes: CHART_LIMITS.unpackedBytes,
    files: CHART_LIMITS.files,
  });
  return close(files.set("templates/_fleetward.tpl", Buffer.from(RELAY_TEMPLATES)));
}
