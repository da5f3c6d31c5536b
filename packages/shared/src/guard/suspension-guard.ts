import { GROUP } from "../api/names.ts";
import { namesCaller, sets } from "./caller.ts";
import { defineGuard, isExempt, type Exemptions, type Guard } from "./policy.ts";
import { may } from "./rights.ts";

const SUSPEND = "spec.?suspend";
const LEEWAY = "duration('5m')";

/** A policy has no clock, but the API server has just dated the writer's entry in `managedFields`. */
const WRITE_TIMES =
  "object.metadata.?managedFields.orValue([]).filter(e, has(e.time)).map(e, timestamp(e.time))";

/** A member that Git has declared ahead of a restore gets its key, and all else, from the backup by an update. */
const GETS_KEY = "(!oldObject.spec.?publicKey.hasValue() && object.spec.?publicKey.hasValue())";

/** Keeps the record of who suspended a placement or a member, and when, true. */
export function suspensionGuard(exemptions: Exemptions): Guard {
  const plurals = ["placements", "clusterplacements", "memberclusters"];
  // Whoever may impersonate the recorded user could have made the request as that user anyway.
  const mayBeThem = may("impersonate", "''", "'users'", "''", "string(object.spec.suspend.by)");
  const isRestore = "variables.isRestore";
  const at = "timestamp(object.spec.suspend.at)";
  return defineGuard("fleetward-hub-suspensions", {
    resources: [{ groups: [GROUP], plurals, operations: ["CREATE", "UPDATE"] }],
    conditions: { suspends: sets(SUSPEND) },
    variables: {
      isRestore: `(oldObject == null || ${GETS_KEY}) && (${isExempt(exemptions)} || ${mayBeThem})`,
      times: WRITE_TIMES,
    },
    validations: [
      namesCaller({ by: `${SUSPEND}.?by`, what: [SUSPEND], label: "spec.suspend.by", unless: isRestore }),
      {
        expression: `(variables.times.all(t, t < ${at} + ${LEEWAY}) && variables.times.exists(t, t > ${at} - ${LEEWAY})) || ${isRestore}`,
        message: "spec.suspend.at must be within five minutes of the hub's time; run `fleetward suspend`",
      },
    ],
  });
}
