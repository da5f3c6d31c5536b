import { X509Certificate } from "node:crypto";
import { UserError } from "../errors.ts";

/** The certificates in PEM text, unparsed, without whatever surrounds them. */
export function pemCertificates(text: string): string[] {
  return text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
}

/** Reads one or more certificates. `source` names the text in an error. */
export function parseBundle(text: string, source: string): [X509Certificate, ...X509Certificate[]] {
  const blocks = pemCertificates(text);
  const unreadable = new UserError(`${source} is not a list of whole PEM certificates; copy it again`);
  if (blocks.length !== text.split("-----BEGIN CERTIFICATE-----").length - 1) throw unreadable;
  const [first, ...rest] = blocks.map((block) => {
    try {
      return new X509Certificate(block);
    } catch {
      throw unreadable;
    }
  });
  if (!first) throw unreadable;
  return [first, ...rest];
}
