// Pulls a chart from an OCI registry.
import * as z from "zod";
import { parseAs } from "../data/json.ts";
import { UserError } from "../errors.ts";
import { MIB } from "../manifests/limits.ts";
import { credentialsFor } from "./credentials.ts";
import { download, Refused, sha256, trusting, type Visit, type Wanted } from "./download.ts";
import { demandListed } from "./repositories.ts";
import { CHART_LIMITS, type Download, type Fetched } from "./tools.ts";

const MANIFEST = "application/vnd.oci.image.manifest.v1+json";
/** The second is what Helm pushed before 3.7. */
const CHART_LAYERS = ["application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"];

const layer = z.object({ mediaType: z.string(), digest: z.string().regex(/^sha256:[0-9a-f]{64}$/) });
const manifestSchema = z.object({ layers: z.array(layer) });
const tokenSchema = z.object({ token: z.string(), access_token: z.string() }).partial();

/** Answers a registry's challenge. Its token service is given the password, as Docker does. */
async function signIn(
  refusal: Refused,
  path: string,
  basic: string | undefined,
  visit: Visit,
): Promise<string> {
  const field = (name: string): string =>
    new RegExp(`\\b${name}="([^"]*)"`).exec(refusal.challenge)?.[1] ?? "";
  if (/^basic/i.test(refusal.challenge) && basic) return basic;
  const realm = /^bearer/i.test(refusal.challenge) && URL.parse(field("realm"));
  if (!realm) throw refusal;
  visit.check(realm, "the registry's token service is");
  realm.searchParams.set("service", field("service"));
  realm.searchParams.set("scope", `repository:${path}:pull`);
  const authorization = { origin: realm.origin, value: basic };
  const answer = parseAs(tokenSchema, String(await download(realm, { maxBytes: MIB, authorization }, visit)));
  const token = answer?.token ?? answer?.access_token;
  if (!token) throw new UserError(`${realm.host} gave no token; check spec.credentials`);
  return `Bearer ${token}`;
}

export async function pull(oci: string, asked: Download, signal: AbortSignal): Promise<Fetched> {
  const { source, repositories } = asked;
  const { host, pathname } = new URL(oci);
  const { origin } = new URL(`https://${host === "docker.io" ? "registry-1.docker.io" : host}`);
  const { basic, ca } = credentialsFor(asked.credentials, host);
  // Listing a registry allows its own redirects and token service, but no other host.
  const check: Visit["check"] = (url, how) =>
    url.origin === origin ? undefined : demandListed(repositories, url.href, how);
  const [visit, authorization] = [
    { check, secureContext: trusting(ca), signal },
    { origin, value: undefined as string | undefined },
  ];

  async function read(what: string, wanted: Wanted): Promise<Buffer> {
    const attempt = (): Promise<Buffer> =>
      download(new URL(`${origin}/v2${pathname}/${what}`), { ...wanted, authorization }, visit);
    return attempt().catch(async (error: unknown) => {
      if (!(error instanceof Refused) || error.status !== 401 || authorization.value) throw error;
      authorization.value = await signIn(error, pathname.slice(1), basic, visit);
      return attempt();
    });
  }

  // A tag cannot hold the + of a version, so Helm writes _.
  const reference = source.digest ?? source.version.replaceAll("+", "_");
  const manifest = await read(`manifests/${reference}`, { maxBytes: MIB, accept: MANIFEST });
  const layers = parseAs(manifestSchema, String(manifest))?.layers;
  const content = layers?.find(({ mediaType }) => CHART_LAYERS.includes(mediaType));
  if (!content) throw new UserError(`${oci}:${source.version} is not a Helm chart; check spec.source`);
  const archive = await read(`blobs/${content.digest}`, { maxBytes: CHART_LIMITS.archiveBytes });
  if (sha256(archive) !== content.digest)
    throw new UserError(`${host} sent an archive that does not match its digest; push the chart again`);
  return { digest: sha256(manifest), archive };
}
