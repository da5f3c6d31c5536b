import * as z from "zod";
import { digestText } from "../data/digest.ts";
import type { Catalog } from "../kube/discovery.ts";
import { kindKey } from "../kube/object-key.ts";
import { groupOf } from "../kube/resource.ts";

const CLUSTER_WIDE = "^";

/** Text and not lists, since the hub holds this for every member. */
export const servedApis = z.record(
  z.string().regex(/^[-a-z0-9./]{1,317}$/),
  z.string().regex(/^[-A-Za-z0-9^@ ]*$/),
);
export type ServedApis = z.infer<typeof servedApis>;

interface ServedKind {
  apiVersion: string;
  kind: string;
  namespaced: boolean;
  /** The `markOf` each Chart that placed its CRD. */
  marks: string[];
  word: string;
}

function markOf(chart: string): string {
  return digestText(chart).slice(0, 8);
}

/** `chartsOf` gives the keys of the Charts that placed a CRD. */
export function apisIn(
  { resources, broken }: Catalog,
  chartsOf: (crd: string) => readonly string[],
): ServedApis {
  const served = [...Map.groupBy(resources, ({ apiVersion }) => apiVersion)].map(([apiVersion, some]) => {
    const words = some.map(({ kind, plural, namespaced }) =>
      [
        namespaced ? kind : CLUSTER_WIDE + kind,
        ...chartsOf(`${plural}.${groupOf(apiVersion)}`).map(markOf),
      ].join("@"),
    );
    return [apiVersion, [...new Set(words)].sort().join(" ")] as const;
  });
  const all = [...broken.map((apiVersion) => [apiVersion, ""] as const), ...served];
  // An aggregated server may name its kinds as it likes, and the hub would drop a link that broke the schema.
  return Object.fromEntries(all.filter(([key, kinds]) => servedApis.safeParse({ [key]: kinds }).success));
}

export function kindsIn(apis: ServedApis): ServedKind[] {
  return Object.entries(apis).flatMap(([apiVersion, words]) =>
    (words.match(/\S+/g) ?? []).map((word) => {
      const [kind = "", ...marks] = word.replace(CLUSTER_WIDE, "").split("@");
      return { apiVersion, kind, namespaced: !word.startsWith(CLUSTER_WIDE), marks, word };
    }),
  );
}

/** The keys of the kinds whose CRDs a Chart placed. */
export function kindsPlacedBy(apis: ServedApis, chart: string): Set<string> {
  const mark = markOf(chart);
  return new Set(kindsIn(apis).flatMap((one) => (one.marks.includes(mark) ? kindKey(one) : [])));
}

export function withoutKinds(apis: ServedApis, kinds: ReadonlySet<string>): ServedApis {
  const left = Object.entries(apis).flatMap(([apiVersion, words]) => {
    const others = kindsIn({ [apiVersion]: words }).filter((one) => !kinds.has(kindKey(one)));
    return words && others.length === 0
      ? []
      : [[apiVersion, others.map(({ word }) => word).join(" ")] as const];
  });
  return Object.fromEntries(left);
}
