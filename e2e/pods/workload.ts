import { configMap, deployment, object, placement, selecting, service } from "../harness/objects.ts";
import { BASE_IMAGE } from "./images.ts";

export const SHOP = "shop";
export const SHOP_PORT = 30080;

// It answers with an id made at start, so any restart shows from outside.
const SERVER = `
const run = crypto.randomUUID();
process.on("SIGTERM", () => process.exit());
http.createServer(({ url }, response) => {
  console.log("asked for " + url);
  response.end(JSON.stringify({ run, pod: os.hostname() }));
}).listen(8080);
`;

const securityContext = {
  runAsNonRoot: true,
  runAsUser: 1000,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ["ALL"] },
  seccompProfile: { type: "RuntimeDefault" },
};

/** Says when each of its runs began, and then fails. */
export const failing = deployment(SHOP, "failing", BASE_IMAGE, {
  containers: [
    {
      name: "main",
      image: BASE_IMAGE,
      command: ["node", "--eval", "console.log('run', Date.now()); process.exit(1)"],
      securityContext,
    },
  ],
});

export const web = deployment(SHOP, "web", BASE_IMAGE, {
  containers: [{ name: "main", image: BASE_IMAGE, command: ["node", "--eval", SERVER], securityContext }],
});
const webService = service(SHOP, "web", { ports: [{ port: 80, targetPort: 8080 }] });
export const settings = configMap(SHOP);
export const PLACED = [web, webService, settings];
export const shop = placement(SHOP, { resources: selecting(...PLACED), clusters: { names: ["*"] } });

/** The member's own way in to the placed pod. */
export const door = service(SHOP, "door", {
  type: "NodePort",
  selector: { app: "web" },
  ports: [{ port: 80, targetPort: 8080, nodePort: SHOP_PORT }],
});

export function restrictedNamespace(name: string) {
  const labels = {
    "pod-security.kubernetes.io/enforce": "restricted",
    "fleetward.dev/allow-placements": "true",
    "fleetward.dev/templates": "false",
  };
  return object("v1", "Namespace", name, { metadata: { name, labels } });
}
