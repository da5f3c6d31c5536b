import type { KubeObject } from "../kube/resource.ts";

const INSTALLING = /^((pre|post)-(install|upgrade)|crd-install)$/;

/** The events of a Helm hook that an install or upgrade would not run. Undefined for any other object. */
export function idleHook({ metadata }: KubeObject): string | undefined {
  const hook = metadata.annotations?.["helm.sh/hook"];
  if (!hook) return undefined;
  return hook.split(",").some((event) => INSTALLING.test(event.trim().toLowerCase())) ? undefined : hook;
}
