// Which addresses the hub may fetch charts from.
import { UserError } from "../errors.ts";

export const ANY_REPOSITORY = "*";
const ENTRY = /^(oci|https):\/\/(\*\.)?([-a-z0-9.]+|\[[0-9a-f:]+\])(:\d+)?(\/[^\s*?#]*)?$/i;
/** A server may decode these into a way out of the listed path. */
const DISGUISED = /%2e|%2f|%5c|%25|;/i;

export function parseRepository(entry: string): string {
  if (entry === ANY_REPOSITORY || (ENTRY.test(entry) && URL.canParse(asHttps(entry)))) return entry;
  throw new UserError(
    `${JSON.stringify(entry)} is not a chart repository; write oci://HOST/PATH or https://HOST/PATH, where HOST may start with *. and PATH is optional`,
  );
}

function asHttps(address: string): string {
  return address.replace(/^oci:/i, "https:");
}

function isUnder(entry: string, address: string): boolean {
  if (entry === ANY_REPOSITORY) return true;
  if (/^oci:/i.test(entry) !== /^oci:/i.test(address)) return false;
  const [listed, asked] = [new URL(asHttps(entry)), new URL(asHttps(address))];
  const isHost = listed.host.startsWith("*.")
    ? asked.host.endsWith(listed.host.slice(1))
    : asked.host === listed.host;
  const prefix = listed.pathname.replace(/\/*$/, "/");
  return (
    isHost && (prefix === "/" || (`${asked.pathname}/`.startsWith(prefix) && !DISGUISED.test(asked.pathname)))
  );
}

/** Throws unless the list covers an `oci:` or `https:` address. `how` says what led there. */
export function demandListed(repositories: readonly string[], address: string, how = "its source is"): void {
  const isSecure = /^(oci|https):/i.test(address) && URL.canParse(asHttps(address));
  if (isSecure && repositories.some((entry) => isUnder(entry, address))) return;
  // A query or user name may be a credential.
  const shown = address.replace(/[?#].*/s, "").replace(/\/\/[^/]*@/, "//");
  throw new UserError(
    isSecure
      ? `${how} ${shown}, which the hub chart's charts.repositories does not list; an admin can add it`
      : `${how} ${shown}, and charts are fetched over HTTPS only`,
  );
}
