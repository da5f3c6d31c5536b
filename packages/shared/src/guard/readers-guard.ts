import { NAMING, READER_TOKEN_SECONDS } from "../api/inventory-identity.ts";
import { INVENTORY_GROUP, INVENTORY_READER } from "../api/inventory-reading.ts";
import { celString, defineGuard } from "./policy.ts";

const EXTRA = celString(NAMING.extra);
const pair = `${EXTRA} + key + ' ' + value`;

/**
 * Lets the readers' ServiceAccount have only short tokens whose audiences are `audiencesNaming` their requester.
 * No one is exempt. It holds in every namespace, as the right to request such a token does.
 */
export const readersGuard = defineGuard("fleetward-hub-readers", {
  resources: [
    { groups: [""], plurals: ["serviceaccounts/token"], names: [INVENTORY_READER], operations: ["CREATE"] },
  ],
  variables: {
    asked: "object.spec.?audiences.orValue(null) == null ? [] : object.spec.audiences",
    extra: "request.userInfo.?extra.orValue({})",
    identity: `[${celString(INVENTORY_GROUP)}, ${celString(NAMING.user)} + request.userInfo.username, ${celString(NAMING.uid)} + request.userInfo.?uid.orValue('')] + request.userInfo.?groups.orValue([]).map(g, ${celString(NAMING.group)} + g)`,
  },
  validations: [
    {
      expression: [
        `sets.equivalent(variables.asked.filter(a, !a.startsWith(${EXTRA})), variables.identity)`,
        `variables.extra.all(key, variables.extra[key].all(value, (${pair}) in variables.asked))`,
        `variables.asked.all(a, !a.startsWith(${EXTRA}) || variables.extra.exists(key, variables.extra[key].exists(value, a == ${pair})))`,
      ].join(" && "),
      message: `a token of ${INVENTORY_READER} must name its requester, and be for the inventory alone; get one with \`fleetward kubeconfig\`, in the hub's version`,
    },
    {
      expression: `object.spec.expirationSeconds <= ${READER_TOKEN_SECONDS} && object.spec.?boundObjectRef.orValue(null) == null`,
      message: `a token of ${INVENTORY_READER} lasts ${READER_TOKEN_SECONDS} seconds, and is bound to no object`,
    },
  ],
});
