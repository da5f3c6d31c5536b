import { generateKeyPairSync, randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeKubeconfig } from "@fleetward/sandbox/control-plane/kubeconfig";
import { createAuthority, issueCertificate } from "@fleetward/shared/pki/certificates";
import { PAUSE_IMAGE } from "./images.ts";

const DAY_MS = 86_400_000;

export interface NodePlan {
  name: string;
  folder: string;
  address: string;
  podRange: string;
  serviceRange: string;
}

// Root in a container may lack CAP_SYS_RESOURCE, so nothing here lowers an OOM score or raises a limit.
function containerd({ folder }: NodePlan): string {
  return `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[grpc]
address = "${folder}/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${PAUSE_IMAGE}"
restrict_oom_score_adj = true
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/usr/lib/cni"
conf_dir = "${folder}/cni"
`;
}

function kubelet({ folder }: NodePlan): object {
  return {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    containerRuntimeEndpoint: `unix://${folder}/containerd.sock`,
    cgroupDriver: "cgroupfs",
    // Only the API server has a certificate from this authority.
    authentication: { x509: { clientCAFile: `${folder}/ca.crt` }, webhook: { enabled: false } },
    authorization: { mode: "AlwaysAllow" },
    // The kubelet then fails rather than change a sysctl.
    protectKernelDefaults: true,
    failSwapOn: false,
    oomScoreAdj: 0,
    maxOpenFiles: 20_000,
    resolvConf: "",
    volumePluginDir: "/var/lib/volume-plugins",
    // A full disk on the host must not cost images that cannot be pulled again.
    imageGCHighThresholdPercent: 100,
    evictionHard: { "memory.available": "50Mi" },
  };
}

function kubeProxy({ folder, podRange }: NodePlan): object {
  return {
    apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
    kind: "KubeProxyConfiguration",
    clientConnection: { kubeconfig: join(folder, "system.kubeconfig") },
    clusterCIDR: podRange,
    oomScoreAdj: 0,
    // The size of the connection table is the host's.
    conntrack: { maxPerCore: 0 },
  };
}

function podNetwork({ podRange }: NodePlan): object {
  const ipam = { type: "host-local", subnet: podRange };
  const bridge = { type: "bridge", isDefaultGateway: true, ipMasq: true, hairpinMode: true, ipam };
  return { cniVersion: "1.0.0", name: "pods", plugins: [bridge] };
}

/** Writes the credentials and settings that node.sh starts its programs with. */
export async function writeNodeFiles(plan: NodePlan): Promise<void> {
  const { name, folder, address, serviceRange } = plan;
  const authority = await createAuthority(`${name} authority`, DAY_MS, Date.now());
  const hosts = [address, serviceRange.replace(/0\/\d+$/, "1")];
  const server = await issueCertificate(
    authority,
    { commonName: name, hosts, lifetimeMs: DAY_MS },
    Date.now(),
  );
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const tokens = { system: randomUUID(), admin: randomUUID() };
  const files = {
    "ca.crt": authority.cert,
    "server.crt": server.cert,
    "server.key": server.key,
    "signing.key": privateKey.export({ type: "sec1", format: "pem" }),
    "tokens.csv": `${tokens.system},system,system,system:masters\n${tokens.admin},admin,admin\n`,
    "containerd.toml": containerd(plan),
    "kubelet.json": JSON.stringify(kubelet(plan)),
    "kube-proxy.json": JSON.stringify(kubeProxy(plan)),
    "cni/pods.conflist": JSON.stringify(podNetwork(plan)),
  };
  mkdirSync(join(folder, "cni"), { recursive: true });
  for (const [file, content] of Object.entries(files)) writeFileSync(join(folder, file), content);
  for (const [user, token] of Object.entries(tokens)) {
    const access = { name, server: `https://${address}:6443`, authority: authority.cert, token };
    writeKubeconfig(join(folder, `${user}.kubeconfig`), access);
  }
}
