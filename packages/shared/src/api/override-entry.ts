import * as z from "zod";
import { text, withRules } from "./schema.ts";
import { clusterSelector, namespaceField, objectFields } from "./selectors.ts";

export const MAX_REPLICAS = 2 ** 31 - 1;

const PATH_PART = "[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*";
const HOST_PART = "[A-Za-z0-9]+(-+[A-Za-z0-9]+)*";
/** A container runtime takes a first component for a host only if it has a dot or a port, or is localhost. */
const HOST = `((localhost|${HOST_PART}(\\.${HOST_PART})+|\\[[0-9A-Fa-f:]+\\])(:[0-9]+)?|${HOST_PART}:[0-9]+)`;

/** The grammar of each part of an image reference, in the syntax that Go and JavaScript share. */
export const IMAGE_PARTS = {
  registry: `${HOST}(/${PATH_PART})*`,
  repository: `${PATH_PART}(/${PATH_PART})*`,
  tag: "[A-Za-z0-9_][-A-Za-z0-9_.]{0,127}",
  digest: "sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}",
};

/** Text with a variable can be checked only once it is expanded for a member. */
function orVariable(pattern: string): string {
  return `^(${pattern}|.*\\{\\{ *cluster\\..*)$`;
}

function imagePart(part: keyof typeof IMAGE_PARTS, description: string): z.ZodOptional<z.ZodString> {
  return text(description, 512)
    .regex(new RegExp(orVariable(IMAGE_PARTS[part])))
    .optional();
}

function anyOf(...fields: string[]): string {
  return fields.map((field) => `has(self.${field})`).join(" || ");
}

const image = withRules(
  z.object({
    container: text("The name of a container or init container. Omitted: all of them.").optional(),
    registry: imagePart("registry", "The registry's host, with an optional port and path prefix."),
    repository: imagePart("repository", "The image's path within the registry."),
    tag: imagePart("tag", "The tag. A new one drops the old digest."),
    digest: imagePart("digest", "The digest, as sha256:HEX."),
  }),
  { rule: anyOf(...Object.keys(IMAGE_PARTS)), message: "needs registry, repository, tag or digest" },
);
export type ImageOverride = z.infer<typeof image>;

function pointer(description: string): z.ZodString {
  return text(description, 1024).regex(/^\/([^~]|~[01])*$/);
}

const IDENTITY = "['/apiVersion', '/kind', '/metadata', '/metadata/name', '/metadata/namespace']";

const patch = withRules(
  z
    .object({
      op: z.enum(["add", "remove", "replace", "move", "copy", "test"]).describe("The operation."),
      path: pointer("A JSON Pointer to the field. Write ~1 for a slash in a key."),
      from: pointer("For move and copy: a JSON Pointer to the value.").optional(),
      value: z
        .unknown()
        .meta({
          description: "For add, replace and test: any value.",
          nullable: true,
          "x-kubernetes-preserve-unknown-fields": true,
        })
        .optional(),
    })
    // CEL cannot see a field that has no type.
    .meta({
      anyOf: [{ required: ["value"] }, { not: { properties: { op: { enum: ["add", "replace", "test"] } } } }],
    }),
  {
    rule: "(self.op in ['move', 'copy']) == has(self.from)",
    message: "move and copy need from, and the other operations take none",
  },
  {
    rule: `self.op == 'test' || !(self.path in ${IDENTITY} || (self.op == 'move' && has(self.from) && self.from in ${IDENTITY}))`,
    message: "an override cannot change an object's apiVersion, kind, name or namespace",
  },
);
export type Patch = z.infer<typeof patch>;

function textMap(description: string): z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodString>> {
  return z
    .record(z.string(), z.string())
    .meta({ description, minProperties: 1, maxProperties: 100 })
    .optional();
}

const changes = {
  values: z
    .record(z.string(), z.unknown())
    .meta({
      description: "Values for the Charts that the entry targets. They are merged over the Chart's own.",
      minProperties: 1,
      "x-kubernetes-preserve-unknown-fields": true,
    })
    .optional(),
  replicas: z
    .union([z.int().min(0).max(MAX_REPLICAS), z.string()])
    .meta({
      description: "The replica count: a number, or text with a variable that gives one.",
      "x-kubernetes-int-or-string": true,
      minimum: 0,
      maximum: MAX_REPLICAS,
      maxLength: 512,
      pattern: orVariable("[0-9]{1,9}"),
    })
    .optional(),
  images: z
    .array(image)
    .min(1)
    .max(50)
    .describe("Changes to the images of a workload's containers.")
    .optional(),
  labels: textMap("Labels to set on the object itself, not on its pod template."),
  annotations: textMap("Annotations to set on the object itself, not on its pod template."),
  merge: z
    .record(z.string(), z.unknown())
    .meta({
      description:
        "A partial object to merge in. Lists merge by their Kubernetes keys, and null deletes a field.",
      minProperties: 1,
      "x-kubernetes-preserve-unknown-fields": true,
    })
    .optional(),
  patches: z
    .array(patch)
    .min(1)
    .max(100)
    .describe("JSON Patch operations (RFC 6902). add also creates missing parents.")
    .optional(),
  omit: z
    .boolean()
    .describe("true keeps the object off the member; false undoes an earlier true.")
    .optional(),
};

const TARGET_FIELDS = Object.keys(objectFields);
const ENTRY_FIELDS = ["clusters", "target", ...Object.keys(changes)];
const BLANK_TARGET = "needs a field to match; leave target out for every object";

const tenantTarget = withRules(z.object(objectFields), {
  rule: anyOf(...TARGET_FIELDS),
  message: BLANK_TARGET,
});
const adminTarget = withRules(z.object({ ...objectFields, namespace: namespaceField }), {
  rule: anyOf(...TARGET_FIELDS, "__namespace__"),
  message: BLANK_TARGET,
});

export type OverrideEntry = z.infer<z.ZodObject<typeof changes>> & {
  clusters?: z.infer<typeof clusterSelector>;
  target?: z.infer<typeof adminTarget>;
};

/**
 * The API server drops a null before it validates, which would turn a blank selector into "all". A nullable
 * field is kept, and CEL counts it in the size of its object although `has` denies it.
 */
function keptWhenBlank<T extends z.ZodType>(selector: T, description: string): z.ZodOptional<T> {
  return selector.meta({ ...selector.meta(), description, nullable: true }).optional();
}

function entryWith(target: typeof tenantTarget | typeof adminTarget): z.ZodType<OverrideEntry> {
  return withRules(
    z.object({
      clusters: keptWhenBlank(clusterSelector, "The members that the entry is for. Omitted: every member."),
      target: keptWhenBlank(target, "The objects that the entry changes. Omitted: every object."),
      ...changes,
    }),
    {
      rule: anyOf(...Object.keys(changes)),
      message: "needs values, replicas, images, labels, annotations, merge, patches or omit",
    },
    {
      rule: `size(dyn(self)) == ${ENTRY_FIELDS.map((field) => `(has(self.${field}) ? 1 : 0)`).join(" + ")}`,
      message: "clusters or target is blank; fill it in, or leave it out to mean all",
    },
  );
}

export const tenantEntry = entryWith(tenantTarget);
export const adminEntry = entryWith(adminTarget);
