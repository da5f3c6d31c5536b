// Downloads a chart from an HTTPS repository.
import { FAILSAFE_SCHEMA, load } from "js-yaml";
import { recordsAt, stringAt } from "../data/json.ts";
import { UserError } from "../errors.ts";
import { credentialsFor } from "./credentials.ts";
import { download, sha256, trusting, type Visit } from "./download.ts";
import { demandListed } from "./repositories.ts";
import { CHART_LIMITS, type Download, type Fetched } from "./tools.ts";

/** A large repository's index would take seconds to parse, so this cuts one as Helm writes it down to one chart. */
function narrowed(index: string, name: string): string {
  const start = new RegExp(`^  ${RegExp.escape(name)}:\\r?\\n(?=  - )`, "m").exec(index);
  if (!start)
    return /^entries:\r?\n {2}[\w.-]+:\r?\n {2}- /m.test(index) && !index.includes(name) ? "{}" : index;
  const rest = index.slice(start.index + start[0].length);
  return `entries:\n${start[0]}${rest.slice(0, /^(?: {2})?[^-\s#]/m.exec(rest)?.index)}`;
}

/** Where an index says that a version is, and its digest if it gives one. */
export function findInIndex(bytes: Buffer, name: string, version: string): { url: string; digest?: string } {
  const text = narrowed(new TextDecoder().decode(bytes), name);
  if (text.length > CHART_LIMITS.archiveBytes * 2)
    throw new UserError(`the repository's index is too large to search for ${name}; check the name`);
  let index: unknown;
  try {
    index = load(text, { schema: FAILSAFE_SCHEMA });
  } catch {
    throw new UserError("the repository's index.yaml is not YAML; check spec.source.repository");
  }
  const versions = recordsAt(index, "entries", name);
  const bare = (one: unknown): string => String(one).replace(/^v/, "");
  const entry = versions.find((one) => bare(one.version) === bare(version));
  const [url, digest] = [stringAt(entry, "urls", "0"), stringAt(entry, "digest")];
  if (url) return { url, ...(digest && { digest: `sha256:${digest.replace(/^sha256:/, "")}` }) };
  throw new UserError(
    versions.length > 0
      ? `the repository has no version ${version} of ${name}; correct spec.source.version`
      : `the repository has no chart named ${name}; correct spec.source.name`,
  );
}

export async function downloadChart(asked: Download, signal: AbortSignal): Promise<Fetched> {
  const { repository = "", name = "", version } = asked.source;
  const home = new URL(repository.replace(/\/*$/, "/"));
  const { basic, ca } = credentialsFor(asked.credentials, home.host);
  const visit: Visit = {
    check: (url, how) => demandListed(asked.repositories, url.href, how),
    secureContext: trusting(ca),
    signal,
  };
  const authorization = { origin: home.origin, value: basic };
  const index = await download(
    new URL("index.yaml", home),
    { maxBytes: CHART_LIMITS.indexBytes, authorization },
    visit,
  );
  const entry = findInIndex(index, name, version);
  if (entry.url.startsWith("oci:"))
    throw new UserError(`the repository keeps ${name} in a registry; use spec.source.oci`);
  const url = URL.parse(entry.url, home.href);
  if (!url) throw new UserError(`the repository's index has no valid address for ${name} ${version}`);
  visit.check(url, "the repository's index points to");
  const archive = await download(url, { maxBytes: CHART_LIMITS.archiveBytes, authorization }, visit);
  const digest = sha256(archive);
  if (entry.digest && entry.digest !== digest)
    throw new UserError(
      `the archive of ${name} ${version} does not match the digest in the repository's index`,
    );
  return { digest, archive };
}
