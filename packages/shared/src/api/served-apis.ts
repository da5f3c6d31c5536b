import * as z from "zod";
import type { Catalog } from "../kube/discovery.ts";

const CLUSTER_WIDE = "^";

/** Text and not lists, since the hub holds this for every member. */
export const servedApis = z.record(
  z.string().regex(/^[-a-z0-9./]{1,317}$/),
  z.string().regex(/^[-A-Za-z0-9^ ]*$/),
);
export type ServedApis = z.infer<typeof servedApis>;

export function apisIn({ resources, broken }: Catalog): ServedApis {
  const served = [...Map.groupBy(resources, ({ apiVersion }) => apiVersion)].map(([apiVersion, some]) => {
    const kinds = some.map(({ kind, namespaced }) => (namespaced ? kind : CLUSTER_WIDE + kind));
    return [apiVersion, [...new Set(kinds)].sort().join(" ")] as const;
  });
  const all = [...broken.map((apiVersion) => [apiVersion, ""] as const), ...served];
  // An aggregated server may name its kinds as it likes, and the hub would drop a link that broke the schema.
  return Object.fromEntries(all.filter(([key, kinds]) => servedApis.safeParse({ [key]: kinds }).success));
}

export function kindsIn(apis: ServedApis): { apiVersion: string; kind: string; namespaced: boolean }[] {
  return Object.entries(apis).flatMap(([apiVersion, kinds]) =>
    kinds
      .split(" ")
      .filter(Boolean)
      .map((one) => ({
        apiVersion,
        kind: one.replace(CLUSTER_WIDE, ""),
        namespaced: !one.startsWith(CLUSTER_WIDE),
      })),
  );
}
