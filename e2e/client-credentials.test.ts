import { writeFileSync } from "node:fs";
import { ADMIN_USER } from "@fleetward/sandbox/control-plane/cluster";
import { stringAt } from "@fleetward/shared/data/json";
import type { KubeClient } from "@fleetward/shared/kube/client";
import { createAuthority, issueCertificate } from "@fleetward/shared/pki/certificates";
import { describe, expect } from "vitest";
import { hub, scratchFile } from "./harness/fleet.ts";
import { clientWith, tokenIn } from "./harness/kubeconfigs.ts";
import { relayTo } from "./harness/relay.ts";
import { startReplica } from "./harness/replica.ts";
import { test } from "./harness/test.ts";

async function whoAmI(client: KubeClient) {
  const path = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
  return stringAt(
    await client.request({ method: "POST", path, body: "{}" }),
    "status",
    "userInfo",
    "username",
  );
}

function fileOf(text: string) {
  const file = scratchFile("credential");
  writeFileSync(file, text);
  return file;
}

describe.concurrent("the Kubernetes client", () => {
  test("signs in with a token", async () => {
    expect(await whoAmI(hub.client)).toBe(ADMIN_USER);
  });

  test("rereads a token file as soon as the old token is refused", async ({ ns }) => {
    const tokenFile = fileOf("an-expired-token\n");
    using client = clientWith(hub, { user: { tokenFile } });
    await expect(whoAmI(client)).rejects.toMatchObject({ status: 401 });

    writeFileSync(tokenFile, `${tokenIn(await hub.accountKubeconfig(ns, "rotated"))}\n`);
    expect(await whoAmI(client)).toBe(`system:serviceaccount:${ns}:rotated`);
  });

  test("signs in with a client certificate", async () => {
    const lifetimeMs = 3_600_000;
    const authority = await createAuthority("clients", lifetimeMs);
    const { cert, key } = await issueCertificate(authority, { commonName: "carol", lifetimeMs });
    await using replica = await startReplica(hub, [`--client-ca-file=${fileOf(authority.cert)}`]);
    const user = { "client-certificate": fileOf(cert), "client-key-data": btoa(key) };
    using client = clientWith(hub, { cluster: { server: replica.server }, user });
    expect(await whoAmI(client)).toBe("carol");
  });

  const apiVersion = "client.authentication.k8s.io/v1";

  test("signs in with an exec plugin", async () => {
    const credential = {
      apiVersion,
      kind: "ExecCredential",
      status: { token: tokenIn(hub.cluster.kubeconfig) },
    };
    const exec = { apiVersion, command: "cat", args: [fileOf(JSON.stringify(credential))] };
    using client = clientWith(hub, { user: { exec } });
    expect(await whoAmI(client)).toBe(ADMIN_USER);
  });

  test("says so when an exec plugin fails", async () => {
    using client = clientWith(hub, { user: { exec: { apiVersion, command: "false" } } });
    await expect(whoAmI(client)).rejects.toThrow(/cannot get credentials.*check the kubeconfig/);
  });

  test("goes through the kubeconfig's proxy-url, and keeps the tunnel", async () => {
    using proxy = await relayTo(hub.cluster.ports.api, { asHttpProxy: true });
    using client = clientWith(hub, { cluster: { "proxy-url": `http://${proxy.address}` } });
    for (let i = 0; i < 3; i++) expect(await whoAmI(client)).toBe(ADMIN_USER);
    expect(proxy.tunnels).toEqual([`CONNECT 127.0.0.1:${hub.cluster.ports.api}`]);
  });

  test("refuses a server that the kubeconfig's authority did not sign", async () => {
    const { cert } = await createAuthority("another", 3_600_000);
    using client = clientWith(hub, { cluster: { "certificate-authority-data": btoa(cert) } });
    await expect(whoAmI(client)).rejects.toThrow(/certificate/);
  });
});
