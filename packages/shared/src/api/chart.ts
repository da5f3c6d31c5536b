import * as z from "zod";
import { kindKey } from "../kube/object-key.ts";
import { IMAGE_PARTS } from "./override-entry.ts";
import { defineKind, DNS_LABEL, text, withRules, type CustomObject } from "./schema.ts";

/** Helm's own limit. */
const MAX_RELEASE_NAME = 53;
const HOST = "([-A-Za-z0-9.]+|\\[[0-9A-Fa-f:]+\\])(:[0-9]+)?";

function objectName(description: string): z.ZodString {
  return text(description).regex(/^[a-z0-9][-a-z0-9.]*$/);
}

const source = withRules(
  z.object({
    oci: text("A chart in an OCI registry, without its version: oci://HOST/PATH/NAME.", 512)
      .regex(new RegExp(`^oci://${HOST}/${IMAGE_PARTS.repository}$`))
      .optional(),
    repository: text("The address of an HTTPS chart repository, which has an index.yaml.", 512)
      .regex(new RegExp(`^https://${HOST}(/[-A-Za-z0-9._~%+@]*)*$`))
      .optional(),
    name: text("The chart's name in that repository.")
      .regex(/^[A-Za-z0-9][-A-Za-z0-9._]*$/)
      .optional(),
    version: text("The chart's exact version. Ranges are not taken.", 128).regex(
      /^[A-Za-z0-9][-A-Za-z0-9._+]*$/,
    ),
    digest: text("The digest that this version must have, as sha256:HEX. Omitted: the one that it first had.")
      .regex(/^sha256:[0-9a-f]{64}$/)
      .optional(),
  }),
  {
    rule: "has(self.oci) ? !has(self.repository) && !has(self.name) : has(self.repository) && has(self.name)",
    message: "needs either oci, or repository and name",
  },
);
export type ChartSource = z.infer<typeof source>;

const valuesSource = z.object({
  kind: z.enum(["ConfigMap", "Secret"]).describe("The kind of the object."),
  name: objectName("Its name, in the Chart's namespace."),
  key: text("The key that holds the values. Omitted: values.yaml.").optional(),
  path: text("Sets one value, such as auth.password, to the key's text. Omitted: the text is YAML.")
    .regex(/^[^.]+(\.[^.]+)*$/)
    .optional(),
});
export type ValuesSource = z.infer<typeof valuesSource>;

const spec = z.object({
  source: source.describe("Where the chart is. The hub chart's charts.repositories must list it."),
  credentials: objectName(
    "A Secret with username and password, or .dockerconfigjson, and optionally ca.crt.",
  ).optional(),
  releaseName: objectName("The chart's .Release.Name. Omitted: the Chart's name.")
    .max(MAX_RELEASE_NAME)
    .optional(),
  targetNamespace: text("The chart's .Release.Namespace. Omitted: the Chart's namespace.", 63)
    .regex(DNS_LABEL)
    .optional(),
  valuesFrom: z
    .array(valuesSource)
    .max(20)
    .describe("Values from objects in this namespace, in order. A later one wins.")
    .optional(),
  values: z
    .record(z.string(), z.unknown())
    .meta({
      description: "Values for every member. They win over valuesFrom, and an Override's win over them.",
      "x-kubernetes-preserve-unknown-fields": true,
    })
    .optional(),
  installed: objectName(
    "For a release that Helm installed: a Secret with each member's `helm get manifest` and `helm get hooks` under the member's name.",
  ).optional(),
});

const status = z.object({
  source: text("The source and version that were last pinned.", 1024).optional(),
  digest: text("Their digest.").optional(),
});

export type Chart = CustomObject<z.infer<typeof spec>, z.infer<typeof status>>;

export const CHARTS = defineKind({
  kind: "Chart",
  plural: "charts",
  namespaced: true,
  description:
    "A Helm chart and its values. A placement that selects it sends what it renders for each member.",
  spec,
  status,
  columns: [
    { name: "Version", type: "string", jsonPath: ".spec.source.version" },
    { name: "Pinned", type: "string", jsonPath: ".status.source" },
    { name: "Digest", type: "string", jsonPath: ".status.digest", priority: 1 },
  ],
});

export const CHART_KIND = kindKey(CHARTS);
const KEY_PREFIX = `${CHART_KIND}/`;

/** Whether an object key, or an origin, is a Chart's. */
export function isChart(key: string | undefined): key is `${string}/Chart/${string}` {
  return key?.startsWith(KEY_PREFIX) === true;
}

/** A source and its version, as one name. */
export function describeSource({ oci, repository = "", name, version }: ChartSource): string {
  return `${oci ?? `${repository.replace(/\/+$/, "")}/${name}`}:${version}`;
}
