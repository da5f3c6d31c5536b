import { hub } from "../../harness/fleet.ts";
import { configMap, deployment, object } from "../../harness/objects.ts";
import { statusSays } from "../../harness/reports.ts";
import { ready } from "../../harness/steps.ts";
import {
  arrive,
  BOTH_MEMBERS,
  kubectlApply,
  releasedEnvelope,
  releasedObject,
  type Scenario,
} from "../scenario.ts";

const RBAC = "rbac.authorization.k8s.io";

export function clusterEnvelope(): Scenario {
  const ns = "cluster-envelope";
  const app = releasedObject("ClusterPlacement", ns, {
    resources: [{ kind: "ConfigMap", namespace: ns, name: "envelope" }],
    clusters: BOTH_MEMBERS,
  });
  const role = object(`${RBAC}/v1`, "ClusterRole", "node-reader", {
    rules: [{ apiGroups: [""], resources: ["nodes"], verbs: ["get"] }],
  });
  const write = async (value: string, labels: Record<string, string> = {}) => {
    const contents = [role, configMap(ns, "settings", { value })];
    const envelope = releasedEnvelope(ns, "envelope", ...contents);
    Object.assign(envelope.metadata.labels ?? {}, labels);
    await kubectlApply([envelope, app]);
    await arrive(...contents);
  };
  return {
    name: "a hand-written envelope with a cluster-wide object",
    namespace: ns,
    make: () => write("released"),
    holds: () => ready(app),
    async finish() {
      await write("edited");
      await statusSays(app, ["NotAllowed", "ClusterRole node-reader", "fleetward.dev/cluster-wide"]);
      await write("labelled", { "fleetward.dev/cluster-wide": "true" });
      await ready(app);
    },
  };
}

/** Gives the kubeconfig of an account that may edit one namespace and write Placements there. */
async function makeTenant(ns: string): Promise<string> {
  const grant = (kind: string, name: string) =>
    object(`${RBAC}/v1`, "RoleBinding", `${ns}/${name}`, {
      roleRef: { apiGroup: RBAC, kind, name },
      subjects: [{ kind: "ServiceAccount", namespace: ns, name: "tenant" }],
    });
  const placer = object(`${RBAC}/v1`, "Role", `${ns}/placer`, {
    rules: [{ apiGroups: ["fleetward.dev"], resources: ["placements"], verbs: ["*"] }],
  });
  await hub.apply(placer, grant("Role", "placer"), grant("ClusterRole", "edit"));
  return hub.accountKubeconfig(ns, "tenant");
}

export function tenantEnvelope(): Scenario {
  const ns = "tenant";
  const app = releasedObject("Placement", `${ns}/app`, {
    resources: [{ kind: "ConfigMap", name: "envelope" }],
    clusters: BOTH_MEMBERS,
  });
  let tenant: string;
  const write = async (value: string) => {
    const contents = [deployment(ns), configMap(ns, "settings", { value })];
    await kubectlApply([releasedEnvelope(ns, "envelope", ...contents), app], tenant);
    await arrive(...contents);
  };
  return {
    name: "a tenant's Placement with an envelope",
    namespace: ns,
    async make() {
      tenant = await makeTenant(ns);
      await write("released");
    },
    holds: () => ready(app),
    edit: write,
  };
}
