import manifest from "../../../package.json" with { type: "json" };

export const VERSION: string = manifest.version;

/** Orders dotted versions such as `v1.30.3-eks`. Whatever follows the third number is ignored. */
export function compareVersions(a: string, b: string): number {
  const [left, right] = [a, b].map((text) => (text.match(/\d+/g) ?? []).map(Number));
  for (let i = 0; i < 3; i++) {
    const difference = (left?.[i] ?? 0) - (right?.[i] ?? 0);
    if (difference !== 0) return difference;
  }
  return 0;
}
