/** What the member's own admin lets the hub see. Patterns are `RESOURCE` or `RESOURCE.GROUP`, and either may be `*`. */
export interface Consent {
  enabled: boolean;
  allow: readonly string[];
  deny: readonly string[];
  /** Whether objects keep the literal values of their environment variables. */
  envValues: boolean;
}

function parts(pattern: string): [resource: string, group: string | undefined] {
  const dot = pattern.indexOf(".");
  return dot < 0 ? [pattern, undefined] : [pattern.slice(0, dot), pattern.slice(dot + 1)];
}

export function fits(pattern: string, value: string): boolean {
  return pattern === "*" || pattern === value;
}

/**
 * Whether a resource may be shared; `*` asks whether any of the group's may. A loose pattern errs towards
 * sharing less: `allow` reads it as narrowly as it can, and `deny` as widely.
 */
export function permits(
  { allow, deny }: Consent,
  group: string,
  plural: string,
  aliases: readonly string[] = [],
): boolean {
  const allowed = allow
    .map(parts)
    .some(
      ([name, of = name === "*" ? "*" : ""]) => fits(of, group) && (plural === "*" || fits(name, plural)),
    );
  const denied = deny
    .map(parts)
    .some(([name, of = "*"]) => fits(of, group) && (fits(name, plural) || aliases.includes(name)));
  return allowed && !denied;
}
