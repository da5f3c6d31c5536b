import { UserError } from "@fleetward/shared/errors";
import type { Pin } from "./pins.ts";

/** One file of a project's official release. */
export interface ReleaseFile {
  program: string;
  url: string;
  /** Where the project publishes the file's SHA-256 checksum. */
  checksums: string;
  /** The program's path inside the file, if that is an archive. */
  member?: string;
}

type Machine = Pick<NodeJS.Process, "platform" | "arch">;

const GO_ARCHITECTURES: Record<string, string> = { x64: "amd64", arm64: "arm64" };

/** The official downloads that hold the same programs as a conda-forge package. */
export function releaseFiles(pin: Pin, { platform, arch }: Machine = process): ReleaseFile[] {
  const goArch = GO_ARCHITECTURES[arch];
  // Kubernetes publishes its servers for Linux alone.
  const isServer = pin.package === "kubernetes-server" || pin.package === "kubernetes-node";
  const platforms = isServer ? ["linux"] : ["linux", "darwin"];
  if (!platforms.includes(platform) || goArch === undefined) {
    throw new UserError(
      `${pin.package} ${pin.version} is missing, and has no official release for ${platform} on ${arch}; put it on PATH, or have it fetched from conda-forge by micromamba, mamba or conda`,
    );
  }
  const tag = `v${pin.version}`;
  const kubernetes = (program: string): ReleaseFile => {
    const url = `https://dl.k8s.io/release/${tag}/bin/${platform}/${goArch}/${program}`;
    return { program, url, checksums: `${url}.sha256` };
  };
  switch (pin.package) {
    case "kubernetes-server":
      return [kubernetes("kube-apiserver"), kubernetes("kube-controller-manager")];
    case "kubernetes-node":
      return [kubernetes("kubelet"), kubernetes("kube-proxy")];
    case "kubernetes-client":
      return [kubernetes("kubectl")];
    case "kubernetes-helm": {
      const url = `https://get.helm.sh/helm-${tag}-${platform}-${goArch}.tar.gz`;
      return [{ program: "helm", url, checksums: `${url}.sha256sum`, member: `${platform}-${goArch}/helm` }];
    }
    case "etcd": {
      const base = `https://github.com/etcd-io/etcd/releases/download/${tag}`;
      const name = `etcd-${tag}-${platform}-${goArch}`;
      const checksums = `${base}/SHA256SUMS`;
      const url = `${base}/${name}.${platform === "darwin" ? "zip" : "tar.gz"}`;
      return [{ program: "etcd", url, checksums, member: `${name}/etcd` }];
    }
    case "argocd-cli": {
      const base = `https://github.com/argoproj/argo-cd/releases/download/${tag}`;
      const url = `${base}/argocd-${platform}-${goArch}`;
      return [{ program: "argocd", url, checksums: `${base}/cli_checksums.txt` }];
    }
    case "flux": {
      const base = `https://github.com/fluxcd/flux2/releases/download/${tag}/flux_${pin.version}`;
      const url = `${base}_${platform}_${goArch}.tar.gz`;
      return [{ program: "flux", url, checksums: `${base}_checksums.txt`, member: "flux" }];
    }
    case "nodejs": {
      const base = `https://nodejs.org/dist/${tag}`;
      const name = `node-${tag}-${platform}-${arch}`;
      const checksums = `${base}/SHASUMS256.txt`;
      return [{ program: "node", url: `${base}/${name}.tar.gz`, checksums, member: `${name}/bin/node` }];
    }
  }
}

/** Where to ask for an official URL: a mirror keeps each host's files in a folder named after the host. */
export function mirrored(official: string, mirror: string | undefined): URL {
  if (!mirror) return new URL(official);
  if (!/^https?:\/\/[^?#]+$/.test(mirror) || !URL.canParse(mirror)) {
    throw new UserError(
      "FLEETWARD_MIRROR must be an http or https URL with no query; correct it or unset it",
    );
  }
  return new URL(`${mirror.replace(/\/+$/, "")}/${official.slice("https://".length)}`);
}

/** A file's checksum in a list as sha256sum writes it, or in a file that holds nothing but one checksum. */
export function checksumOf(file: string, published: string): string | undefined {
  const text = published.trim();
  if (/^[\da-f]{64}$/i.test(text)) return text.toLowerCase();
  for (const line of text.split("\n")) {
    const [, checksum, name] = /^([\da-f]{64})\s+\*?(?:\.\/)?(.+)$/i.exec(line.trim()) ?? [];
    if (name === file) return checksum?.toLowerCase();
  }
  return undefined;
}
