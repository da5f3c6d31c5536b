import { MANAGER } from "@fleetward/shared/api/names";
import { describe, expect } from "vitest";
import { backUp } from "./harness/backup.ts";
import { fleetward, hub } from "./harness/fleet.ts";
import { declaration, resourceOf } from "./harness/objects.ts";
import { ScriptedMember } from "./harness/scripted-member.ts";
import { newToken } from "./harness/spare.ts";
import { DENIED } from "./harness/steps.ts";
import { test, uniqueName } from "./harness/test.ts";
import { lacks, userWith } from "./harness/users.ts";

const KIND = "memberclusters.fleetward.dev";

const kubectl = (manifest: object, ...args: string[]) =>
  hub.cluster.kubectl([...args, "-f", "-"], { input: JSON.stringify(manifest) });

async function declareAndJoin(name: string, ...flags: string[]) {
  await kubectl(declaration(name, { env: "prod" }), "apply", ...flags);
  await hub.seesCondition(declaration(name), "Joined", { status: "False" });
  return ScriptedMember.join(await newToken(`--name=${name}`, "--label=rack=7"), name);
}

describe.concurrent("a declared member", () => {
  test.for([[[]], [["--server-side"]]])(
    "needs no spec, and keeps its key when applied again with %j",
    async ([flags]) => {
      await using member = await declareAndJoin(uniqueName(), ...flags!);
      const edited = declaration(member.name, { env: "test" }, { variables: { domain: "example.net" } });
      await kubectl(edited, "apply", ...flags!);
      await hub.sees(edited, { metadata: { labels: { env: "test", rack: "7" } } });
      await kubectl(declaration(member.name, {}, {}), "apply", ...flags!);
      await member.connect();
      await hub.seesCondition(edited, "Ready");
    },
  );

  test("cannot lose its key to a replacement, even by an exempt user, or to an edit", async () => {
    await using member = await declareAndJoin(uniqueName());
    const manifest = declaration(member.name, { env: "prod" });
    await expect(
      kubectl(manifest, "replace", `--kubeconfig=${hub.cluster.mastersKubeconfig}`),
    ).rejects.toThrow("would erase the member's key");
    const withoutKey = { spec: { clusterId: null, publicKey: null } };
    await expect(hub.patch(manifest, withoutKey)).rejects.toMatchObject(DENIED);
    const labeller = await userWith("", `get,patch ${KIND}`);
    await expect(
      labeller.client.patch(resourceOf(manifest), manifest.metadata, withoutKey, { manager: MANAGER.cli }),
    ).rejects.toMatchObject(DENIED);
    await member.connect();
  });

  test("is removed by whoever may delete it, and gets a key again only from whoever may read Secrets", async () => {
    await using member = await declareAndJoin(uniqueName());
    const manifest = declaration(member.name);
    const [backup] = await backUp(manifest);
    const link = await member.connect();
    const keeper = await userWith("", `get,patch,delete ${KIND}`, "list resourcebindings.fleetward.dev");
    const removal = await fleetward(["member", "remove", member.name, `--kubeconfig=${keeper.kubeconfig}`]);
    expect(removal).toMatchObject({ status: 0, stdout: expect.stringContaining("stays declared") });
    await link.closed();
    await expect(member.connect()).rejects.toThrow("401");

    await lacks("list secrets", keeper.patch(manifest, { spec: backup!.spec }));
    await expect(hub.patch(manifest, { spec: { clusterId: "half" } })).rejects.toThrow("set together");
    // A restore that comes after Git's sync.
    await kubectl(backup!, "apply", "--server-side", "--force-conflicts");
    await hub.seesCondition(manifest, "Joined");
    await member.connect();
  });
});
