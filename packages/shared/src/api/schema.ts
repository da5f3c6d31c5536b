import * as z from "zod";
import type { KubeObject, Resource } from "../kube/resource.ts";
import { API_VERSION } from "./names.ts";

/** Adds CEL rules, which the API server checks. */
export function withRules<T extends z.ZodType>(schema: T, ...rules: { rule: string; message: string }[]): T {
  return schema.meta({ ...schema.meta(), "x-kubernetes-validations": rules });
}

/** A list whose items are merged, and must be unique, by one field. */
export function keyedBy<T extends z.ZodType>(schema: T, key: string): T {
  return schema.meta({
    ...schema.meta(),
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": [key],
  });
}

export const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
export const LABEL_KEY =
  /^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$/;
export const LABEL_VALUE = /^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$/;

export function text(description: string, maxLength = 253): z.ZodString {
  return z.string().min(1).max(maxLength).describe(description);
}

export function count(description: string): z.ZodNumber {
  return z.int().min(0).describe(description);
}

export interface Column {
  name: string;
  type: "string" | "integer" | "date";
  jsonPath: string;
  priority?: number;
}

export function conditionColumn(type: string, field: "status" | "reason" = "status"): Column {
  return {
    name: field === "status" ? type : "Reason",
    type: "string",
    jsonPath: `.status.conditions[?(@.type=="${type}")].${field}`,
  };
}

export interface CustomObject<Spec, Status> extends KubeObject {
  spec: Spec;
  status?: Status;
}

export interface KindDefinition<Spec = unknown, Status = unknown> extends Resource<
  CustomObject<Spec, Status>
> {
  readonly description: string;
  readonly shortNames?: string[];
  readonly spec: z.ZodType<Spec>;
  readonly status: z.ZodType<Status>;
  readonly columns: Column[];
}

export function defineKind<Spec, Status>(
  definition: Omit<KindDefinition<Spec, Status>, "apiVersion">,
): KindDefinition<Spec, Status> {
  return { apiVersion: API_VERSION, ...definition };
}
