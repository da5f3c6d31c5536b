export const KUBERNETES_VERSION = "1.34.3";

export const TOOL_NAMES = ["etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "helm"] as const;
export type ToolName = (typeof TOOL_NAMES)[number];

export interface Pin {
  /** The conda-forge package that holds the program. */
  package:
    | "argocd-cli"
    | "etcd"
    | "flux"
    | "kubernetes-server"
    | "kubernetes-node"
    | "kubernetes-client"
    | "kubernetes-helm"
    | "nodejs";
  version: string;
  /** Arguments that make the program print its version without contacting a cluster. */
  versionArgs: string[];
}

export function pins(kubernetes: string, platform: string = process.platform): Record<ToolName, Pin> {
  const server: Pin = { package: "kubernetes-server", version: kubernetes, versionArgs: ["--version"] };
  // The version that conda-forge has for Linux is older than etcd's first release for Apple silicon.
  const etcd = platform === "darwin" ? "3.5.21" : "3.4.16";
  return {
    etcd: { package: "etcd", version: etcd, versionArgs: ["--version"] },
    "kube-apiserver": server,
    "kube-controller-manager": server,
    kubectl: { package: "kubernetes-client", version: kubernetes, versionArgs: ["version", "--client"] },
    helm: { package: "kubernetes-helm", version: "3.19.0", versionArgs: ["version", "--short"] },
  };
}

export function nodePin(version: string): Pin {
  return { package: "nodejs", version, versionArgs: ["--version"] };
}

/** Whether the first version in a program's output is the wanted one. Build metadata does not count. */
export function reportsVersion(output: string, version: string): boolean {
  return /\d+\.\d+\.\d+(-[\w.]+)?/.exec(output)?.[0] === version;
}
