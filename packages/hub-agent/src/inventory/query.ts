export interface StoredKind {
  /** `group/Kind`. */
  kind: string;
  apiVersion: string;
  plural: string;
  namespaced: boolean;
  aliases: string[];
}

export interface LabelRequirement {
  key: string;
  operator: "In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt";
  values: string[];
}

/** A field that is absent, or holds no single value, equals the empty string. */
export interface FieldRequirement {
  path: string[];
  value: string;
  negated: boolean;
}

export interface InventoryQuery {
  kind: string;
  /** Leaves out the members that have another plural for the kind. */
  plural?: string | undefined;
  members?: string[] | undefined;
  namespace?: string | undefined;
  name?: string | undefined;
  nameContains?: string | undefined;
  /** Part of an image reference. */
  image?: string | undefined;
  labels?: LabelRequirement[] | undefined;
  fields?: FieldRequirement[] | undefined;
  limit: number;
  continue?: string | undefined;
}

export interface InventoryPage {
  rows: { member: string; json: string }[];
  continue?: string;
}
