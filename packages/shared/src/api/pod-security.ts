import * as z from "zod";

type Labels = Record<string, string>;

/** From the loosest to the strictest. */
export const POD_SECURITY_LEVELS = ["privileged", "baseline", "restricted"];

/** The two labels of each mode of Pod Security admission. */
export const POD_SECURITY_MODES = ["enforce", "audit", "warn"].map((mode) => ({
  level: `pod-security.kubernetes.io/${mode}`,
  version: `pod-security.kubernetes.io/${mode}-version`,
}));

export const podSecurityLabels = z.record(z.string(), z.string().max(63));

/** The Pod Security labels among a namespace's. */
export function podSecurityOf(labels: Labels = {}): Labels {
  const keys = POD_SECURITY_MODES.flatMap(({ level, version }) => [level, version]);
  return Object.fromEntries(Object.entries(labels).filter(([key]) => keys.includes(key)));
}
