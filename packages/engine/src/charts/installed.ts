// What a member keeps of the values that Helm generated when it installed the release.
import { GENERATORS } from "@fleetward/shared/charts/functions";
import { isRecord } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { withoutStringData } from "../objects/unpack.ts";
import { certificateIn, type Verdict } from "./generated.ts";
import { counterpartOf, type Field } from "./locate.ts";
import { partsOf, type Seen } from "./places.ts";

/** A key or password with nothing around it, which no change of values could be meant to reach. */
const BARE = /^[\w+/=-]{8,}$/;

/** By place, the texts of the installed objects. */
export type Installed = ReadonlyMap<string, string>;

function isCertificate({ made }: Seen): boolean {
  return GENERATORS.get(made.call.name)?.result === "certificate";
}

/** A hash is not taken over, since its password may change. */
function counterpart({ made, sightings }: Seen, installed: Installed): string | undefined {
  if (["bcrypt", "htpasswd", "encryptAES"].includes(made.call.name)) return undefined;
  const parts = Object.entries(partsOf(made.value));
  const found = parts.map(([, part]) => counterpartOf(part, sightings, installed));
  if (!found.some(Boolean) || parts.length === 1) return found[0];
  return JSON.stringify(Object.fromEntries(parts.map(([name, part], index) => [name, found[index] ?? part])));
}

function isStillGood(wanted: string, value: string | undefined, now: number): boolean {
  const [ours, theirs] = [certificateIn(wanted), certificateIn(value ?? "")];
  const namesOf = (one: typeof ours): string => `${one?.subject} ${one?.subjectAltName}`;
  return theirs !== undefined && theirs.validToDate.getTime() > now && namesOf(ours) === namesOf(theirs);
}

/** The calls that get what is installed in their place. Certificates are taken all or none, since they sign each other. */
export function takenOver(all: readonly Seen[], installed: Installed, now: number): Verdict[] {
  const shown = installed.size > 0 ? all.filter(({ sightings }) => sightings.length > 0) : [];
  const found = shown.map((seen) => ({ seen, value: counterpart(seen, installed) }));
  const areGood = found.every(
    ({ seen, value }) => !isCertificate(seen) || isStillGood(seen.made.value, value, now),
  );
  return found.flatMap(({ seen, value }) =>
    value === undefined || (isCertificate(seen) && !areGood) ? [] : { made: seen.made, value, ids: [] },
  );
}

function replaced(value: unknown, swap: (text: string) => string): unknown {
  if (typeof value === "string") return swap(value);
  if (Array.isArray(value)) return value.map((item) => replaced(item, swap));
  return isRecord(value)
    ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, replaced(item, swap)]))
    : value;
}

/**
 * A key that a template hashes or cuts short cannot be worked back to what was generated. So where a Secret's field
 * holds nothing else, the installed text takes its place, there and wherever else it is. `rest` was not `takenOver`.
 */
export function withInstalledKeys(
  objects: KubeObject[],
  fields: readonly Field[],
  rest: readonly Seen[],
  installed: Installed,
): KubeObject[] {
  const random = rest.filter(({ made }) => GENERATORS.get(made.call.name)?.dependsOn.length === 0);
  const places = new Set(
    random.flatMap(({ sightings, affects }) => [...sightings, ...affects]).map(({ place }) => place),
  );
  const swaps = fields.flatMap(({ place, text }) => {
    const theirs = /^Secret\/.*[^#]#$/.test(place) && places.has(place) && installed.get(place);
    return theirs && theirs.length === text.length && BARE.test(theirs) && BARE.test(text)
      ? [[text, theirs] as const]
      : [];
  });
  if (swaps.length === 0) return objects;
  const plain = (text: string): string =>
    swaps.reduce((done, [ours, theirs]) => done.replaceAll(ours, theirs), text);
  const encoded = (text: string): string => btoa(plain(Buffer.from(text, "base64").toString("latin1")));
  return objects.map(withoutStringData).map((object) => {
    const { data } = object;
    return {
      ...(replaced(object, plain) as KubeObject),
      ...(object.kind === "Secret" && { data: replaced(data, encoded) }),
    };
  });
}
