import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

interface Manifest {
  name: string;
  version: string;
  license?: string;
  author?: string | { name: string };
}

/** The licence and notice files of each package that one of a bundle's input files belongs to. */
export function licenceNotices(root: string, inputs: string[]): string {
  const folders = inputs.flatMap(
    (path) => /^(?:.*\/)?node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const notices = new Set([...new Set(folders)].map((folder) => noticeOf(join(root, folder))));
  return ["Fleetward's bundle includes these packages.\n", ...[...notices].sort()].join(
    `\n${"=".repeat(80)}\n`,
  );
}

function noticeOf(folder: string): string {
  const read = (name: string): string => readFileSync(join(folder, name), "utf8").trim();
  const { name, version, license, author } = JSON.parse(read("package.json")) as Manifest;
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|copyright|notice)/i.test(entry.name))
    .map((entry) => read(entry.name));
  if (texts.length === 0) {
    if (license === undefined) throw new Error(`${name} states no licence, so it cannot be bundled`);
    const by = typeof author === "object" ? author.name : author;
    texts.push(`By ${by ?? "its authors"}. The package names its licence but has no licence file.`);
  }
  return `${name} ${version} (${license ?? "see below"})\n\n${texts.join("\n\n")}\n`;
}
