import { createHash } from "node:crypto";
import type { KubeObject } from "@fleetward/shared/kube/resource";

const TEAMS = "billing catalog checkout identity ledger media notify orders search shipping".split(" ");
const ROLES = "api cache cron frontend gateway indexer proxy queue store worker".split(" ");
const TIME = "2025-01-01T00:00:00Z";

/** A member's nth pod. Each member runs 100 applications and one node agent, and every hundredth runs a canary. */
export function runningPod(member: number, n: number): KubeObject {
  const hash = createHash("sha256").update(`${member}/${n}`).digest("hex");
  const team = TEAMS[n % 10]!;
  const special = n === 0 ? "node-agent" : n === 1 && member % 100 === 99 ? "canary" : undefined;
  const app = special ?? `${team}-${ROLES[Math.floor(n / 10) % 10]}`;
  const revision = createHash("sha256")
    .update(`${app}/${member % 20}`)
    .digest("hex")
    .slice(0, 10);
  const images = {
    app: `registry.example/${team}/${app}:1.${member % 20}.0`,
    mesh: "registry.example/mesh/envoy:1.31",
  };
  const uid = hash.replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
  const containers = Object.entries(images).map(([name, image], i) => ({
    name,
    image,
    ports: [{ name, containerPort: 8080 + i, protocol: "TCP" }],
    env: [
      { name: "LOG_LEVEL", value: "info" },
      { name: "SERVICE", value: app },
    ],
    resources: { requests: { cpu: "100m", memory: "128Mi" }, limits: { memory: "256Mi" } },
    readinessProbe: { httpGet: { path: "/readyz", port: name, scheme: "HTTP" }, periodSeconds: 10 },
    volumeMounts: [{ name: "settings", mountPath: "/etc/settings", readOnly: true }],
    terminationMessagePath: "/dev/termination-log",
    imagePullPolicy: "IfNotPresent",
  }));
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      name: `${app}-${revision}-${hash.slice(-7)}`,
      namespace: team,
      uid,
      resourceVersion: String(1000 + n),
      creationTimestamp: TIME,
      labels: { app, team, tier: n % 2 ? "backend" : "frontend", "pod-template-hash": revision },
      ownerReferences: [
        { apiVersion: "apps/v1", kind: "ReplicaSet", name: `${app}-${revision}`, uid, controller: true },
      ],
    },
    spec: {
      containers,
      volumes: [{ name: "settings", configMap: { name: app, defaultMode: 420 } }],
      nodeName: `node-${member}-${n % 30}`,
      restartPolicy: "Always",
      dnsPolicy: "ClusterFirst",
      automountServiceAccountToken: false,
    },
    status: {
      phase: "Running",
      podIP: `10.1.${n >> 8}.${n & 255}`,
      startTime: TIME,
      conditions: ["Initialized", "Ready", "ContainersReady", "PodScheduled"].map((type) => ({
        type,
        status: "True",
        lastTransitionTime: TIME,
      })),
      containerStatuses: containers.map(({ name, image }) => ({
        name,
        image,
        imageID: `${image}@sha256:${hash}`,
        containerID: `containerd://${hash}`,
        ready: true,
        restartCount: 0,
        state: { running: { startedAt: TIME } },
      })),
    },
  } as KubeObject;
}
