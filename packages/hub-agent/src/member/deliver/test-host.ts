import type { Clock } from "@fleetward/shared/runtime/clock";
import type { DeliveryHost } from "./delivery.ts";
import { putFrames } from "./frames.ts";

/** For tests: the host of a delivery that waits for nothing, to a member that keeps no order. */
export function quietHost(clock: Clock): DeliveryHost {
  const nothing = (): undefined => undefined;
  return {
    clock,
    putFrame: putFrames(clock),
    reviewDue: nothing,
    usesNamespace: nothing,
    prerequisiteOf: nothing,
    standstillOf: nothing,
    appliedDigest: nothing,
    waitChanged: nothing,
    keepsOrder: () => false,
    sequenceOf: nothing,
    rereadRecord: () => Promise.resolve(),
  };
}
