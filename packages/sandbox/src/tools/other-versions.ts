import { ensureTool } from "./install.ts";
import { KUBERNETES_VERSION, pins } from "./pins.ts";

/** Only tests use these, so only tests fetch them. */
export const OLDEST_KUBERNETES = "1.30.3";
export const REFUSED_KUBERNETES = "1.29.4";
export const HELM_VERSIONS = [pins(KUBERNETES_VERSION).helm.version, "4.2.0"];

export function ensureHelm(version: string): Promise<string> {
  return ensureTool("helm", { ...pins(KUBERNETES_VERSION).helm, version }, {});
}

export function ensureArgoCd(): Promise<string> {
  return ensureTool(
    "argocd",
    { package: "argocd-cli", version: "3.4.3", versionArgs: ["version", "--client"] },
    {},
  );
}

export function ensureFlux(): Promise<string> {
  return ensureTool("flux", { package: "flux", version: "2.8.8", versionArgs: ["--version"] }, {});
}
