import { stringAt } from "../data/json.ts";
import { UserError } from "../errors.ts";
import { compareVersions } from "../version.ts";
import type { KubeClient } from "./client.ts";
import { NAMESPACES } from "./resource.ts";

/** The first release in which ValidatingAdmissionPolicy is stable. */
const MIN_KUBERNETES = "1.30";

/** The server's version. One that is too old is refused. */
export async function supportedVersion(client: KubeClient): Promise<string> {
  const version = stringAt(await client.request({ method: "GET", path: "/version" }), "gitVersion");
  if (!version)
    throw new UserError(`${client.transport.origin} is not a Kubernetes API server; check the kubeconfig`);
  if (compareVersions(version, MIN_KUBERNETES) < 0) {
    throw new UserError(
      `Fleetward needs Kubernetes ${MIN_KUBERNETES} or later, and this cluster runs ${version}; upgrade the cluster`,
    );
  }
  return version;
}

/** The API server's time of day, to the second. Behind a proxy that hides it, this machine's. */
export async function serverTime(client: KubeClient, clock: { now: () => number }): Promise<number> {
  let time: number | undefined;
  await client.request({ method: "GET", path: "/version", onDate: (date) => void (time = date) });
  return time ?? clock.now();
}

/** The user name under which the API server sees this client. */
export async function ownUsername(client: KubeClient): Promise<string> {
  const review = await client.request({
    method: "POST",
    path: "/apis/authentication.k8s.io/v1/selfsubjectreviews",
    body: JSON.stringify({ apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" }),
  });
  const username = stringAt(review, "status", "userInfo", "username");
  if (!username) throw new Error("the API server did not say who this client is");
  return username;
}

/** What tells one cluster from another: the UID of `kube-system`. */
export async function clusterId(client: KubeClient): Promise<string> {
  const uid = (await client.get(NAMESPACES, { name: "kube-system" }))?.metadata.uid;
  if (!uid) throw new Error("the cluster has no kube-system namespace");
  return uid;
}
