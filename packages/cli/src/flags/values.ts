import { parseDuration } from "@fleetward/shared/runtime/time";
import { DNS_LABEL, LABEL_KEY, LABEL_VALUE } from "@fleetward/shared/api/schema";
import { messageOf } from "@fleetward/shared/errors";
import { parseAddress } from "@fleetward/shared/link/join-token";
import { InvalidArgumentError } from "commander";

const DAY_MS = 86_400_000;
const MAX_DAYS = 365;

export function parseNonEmpty(text: string): string {
  // An unset shell variable must not send a command to whichever cluster is the default.
  if (text === "") throw new InvalidArgumentError("Give a value, or leave the flag out.");
  return text;
}

function dnsLabel(what: string): (text: string) => string {
  return (text) => {
    if (DNS_LABEL.test(text)) return text;
    throw new InvalidArgumentError(
      `${what} is 1 to 63 lower-case letters, digits and dashes, with no dash at either end.`,
    );
  };
}

export const parseNamespace = dnsLabel("A namespace's name");
export const parsePackName = dnsLabel("A pack's name");
export const parseMemberName = dnsLabel("A member's name");

/** A member's name, or a glob that some member's name can match. */
export function parseMemberGlob(text: string): string {
  if (DNS_LABEL.test(text.replaceAll(/[*?]/g, "x"))) return text;
  throw new InvalidArgumentError(
    "Give a member's name, such as eu-1, or a quoted glob with * and ?, such as 'eu-*'. A name is 1 to 63 lower-case letters, digits and dashes, with no dash at either end.",
  );
}

/** A length of time in milliseconds, of at least `leastMs`. */
export function duration(leastMs: number, mostDays = MAX_DAYS): (text: string) => number {
  return (text) => {
    const ms = text === "0" ? 0 : parseDuration(text);
    if (ms !== undefined && ms >= leastMs && ms <= mostDays * DAY_MS) return ms;
    throw new InvalidArgumentError(
      `Give a time from ${leastMs / 1000}s to ${mostDays}d, such as 90s, 1h30m or ${Math.min(7, mostDays)}d.`,
    );
  };
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

export function parseHubAddress(text: string): string {
  try {
    return parseAddress(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

export function parseListenAddress(text: string): string {
  const port = /:(\d{1,5})$/.exec(text)?.[1];
  if (port !== undefined && Number(port) <= 65_535) return text;
  throw new InvalidArgumentError("Write HOST:PORT, with a port of at most 65535.");
}

/** Adds one `key=value` to the labels so far. */
export function collectLabel(text: string, labels: Record<string, string> = {}): Record<string, string> {
  const [, key, value] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
  if (key === undefined || value === undefined) throw new InvalidArgumentError("Write key=value.");
  if (!LABEL_KEY.test(key) || !LABEL_VALUE.test(value)) {
    throw new InvalidArgumentError(
      "A label's name and value take up to 63 letters, digits, dashes, dots and underscores, and start and end with a letter or digit. Repeat --label for each label.",
    );
  }
  if (Object.hasOwn(labels, key) && labels[key] !== value) {
    throw new InvalidArgumentError(`The label ${key} is already ${labels[key]}; give it once.`);
  }
  return { ...labels, [key]: value };
}

/** For a repeatable flag whose empty value stands for an empty list. */
export function collectNonEmpty(text: string, list: readonly string[] = []): string[] {
  return text === "" ? [...list] : [...list, text];
}

export function collectResourcePattern(text: string, list: readonly string[] = []): string[] {
  if (/^((\*|[-a-z0-9]+)(\.\*|(\.[-a-z0-9]+)*))?$/.test(text)) return collectNonEmpty(text, list);
  throw new InvalidArgumentError(
    "Write RESOURCE or RESOURCE.GROUP in lower case, such as pods, deployments.apps or *.apps. Repeat the flag for each.",
  );
}

export function collectPath(text: string, paths: readonly string[] = []): string[] {
  return [...paths, parseNonEmpty(text)];
}
