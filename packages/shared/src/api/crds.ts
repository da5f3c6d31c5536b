import * as z from "zod";
import { digestJson } from "../data/digest.ts";
import { isRecord, type JsonRecord } from "../data/json.ts";
import { CRDS, type KubeObject } from "../kube/resource.ts";
import { VERSION } from "../version.ts";
import { APPLIED_BINDINGS } from "./applied-binding.ts";
import { CHARTS } from "./chart.ts";
import { MEMBER_CLUSTERS } from "./member-cluster.ts";
import { ANNOTATION, GROUP, LABEL } from "./names.ts";
import { CLUSTER_OVERRIDES, OVERRIDES } from "./override.ts";
import { CLUSTER_PLACEMENTS, PLACEMENTS } from "./placement.ts";
import { RESOURCE_BINDINGS } from "./resource-binding.ts";
import type { KindDefinition } from "./schema.ts";

export type Side = "hub" | "member";

const KINDS: Record<Side, readonly KindDefinition[]> = {
  hub: [
    MEMBER_CLUSTERS,
    PLACEMENTS,
    CLUSTER_PLACEMENTS,
    OVERRIDES,
    CLUSTER_OVERRIDES,
    CHARTS,
    RESOURCE_BINDINGS,
  ],
  member: [APPLIED_BINDINGS],
};

/** Cuts a JSON Schema node down to the structural form that a CRD accepts. */
function makeStructural(node: JsonRecord): void {
  delete node.propertyNames;
  if (!isRecord(node.additionalProperties) || node["x-kubernetes-preserve-unknown-fields"])
    delete node.additionalProperties;
  if (node["x-kubernetes-int-or-string"]) delete node.anyOf;
  if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
}

function openApi(schema: z.ZodType, description: string): JsonRecord {
  const converted = z.toJSONSchema(schema, {
    target: "openapi-3.0",
    io: "input",
    override: ({ jsonSchema }) => makeStructural(jsonSchema),
  });
  return { ...converted, description };
}

function toCrd(definition: KindDefinition): KubeObject {
  const { kind, plural, shortNames, namespaced, description, spec, status, columns } = definition;
  const needsSpec = kind !== MEMBER_CLUSTERS.kind;
  const openAPIV3Schema = {
    type: "object",
    description,
    ...(needsSpec && { required: ["spec"] }),
    properties: {
      spec: { ...openApi(spec, `What the ${kind} asks for.`), ...(!needsSpec && { default: {} }) },
      // Flux and other kstatus readers take an object with no observedGeneration to be up to date.
      status: {
        ...openApi(status, "What the agents have observed."),
        ...(/(Placement|Override)$/.test(kind) && { default: { observedGeneration: 0 } }),
      },
    },
  };
  const crdSpec = {
    group: GROUP,
    scope: namespaced ? "Namespaced" : "Cluster",
    names: {
      kind,
      plural,
      singular: kind.toLowerCase(),
      ...(shortNames && { shortNames }),
      categories: ["fleetward"],
    },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        subresources: { status: {} },
        additionalPrinterColumns: [
          ...columns,
          { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" },
        ],
        schema: { openAPIV3Schema },
      },
    ],
  };
  return {
    apiVersion: CRDS.apiVersion,
    kind: CRDS.kind,
    metadata: {
      name: `${plural}.${GROUP}`,
      labels: { [LABEL.component]: "crd" },
      annotations: { [ANNOTATION.agentVersion]: VERSION, [ANNOTATION.digest]: digestJson(crdSpec) },
    },
    spec: crdSpec,
  };
}

export function crdsFor(side: Side): KubeObject[] {
  return KINDS[side].map(toCrd);
}
