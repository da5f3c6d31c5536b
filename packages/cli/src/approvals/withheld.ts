import { overrideKind } from "@fleetward/shared/api/override";
import type { Withheld } from "@fleetward/shared/api/override-record";
import { describeKey } from "@fleetward/shared/kube/object-key";

function andMore(count: number, shown: number): string[] {
  return count > shown ? [`and ${count - shown} more`] : [];
}

/** What an approval lets the members have. */
export function withheldLines({ lostOverrides = [], objects, count }: Withheld): string[] {
  return [
    ...lostOverrides.map((key) => `send every object without ${overrideKind(key).kind} ${key}`),
    ...objects.map(
      ({ object, members, count: total }) =>
        `send ${describeKey(object)} to ${[...members, ...andMore(total, members.length)].join(", ")}`,
    ),
    ...andMore(count, objects.length),
  ].map((line) => `  ${line}`);
}
