import { attempt } from "@fleetward/sandbox/processes/run";
import { ANNOTATION, LABEL } from "@fleetward/shared/api/names";
import { valueAt } from "@fleetward/shared/data/json";
import { CONFIG_MAPS } from "@fleetward/shared/kube/resource";
import { afterAll, expect } from "vitest";
import { Api } from "./harness/api.ts";
import { fleetward, hub, member1 } from "./harness/fleet.ts";
import {
  appliedBindingOf,
  clusterPlacement,
  configMap,
  deployment,
  namespace,
  placement,
  selecting,
} from "./harness/objects.ts";
import { naming } from "./harness/reports.ts";
import { DENIED, place, ready, restoreFleet } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { hubSeesUnlock, lock, unlock } from "./harness/unlocking.ts";
import { eventually } from "./harness/waiting.ts";

const EDIT = { data: { value: "edited" } };
const OWNED = {
  metadata: { ownerReferences: [{ apiVersion: "v1", kind: "Namespace", name: "gone", uid: "gone" }] },
};

function deniedSince(words: string) {
  return { status: 403, message: expect.stringContaining(words) };
}

async function editorIn(ns: string) {
  const kubeconfig = await member1.accountKubeconfig(ns, "editor", "edit");
  const editor = Object.assign(new Api("editor", kubeconfig), { kubeconfig });
  await editor.sees(configMap("default", "kube-root-ca.crt"));
  return editor;
}

async function kubectl(ns: string, ...args: string[]) {
  const outcome = await attempt("kubectl", [...args, "-n", ns, `--kubeconfig=${member1.cluster.kubeconfig}`]);
  expect(outcome.status, outcome.stderr).toBe(0);
}

afterAll(() => restoreFleet());

test("an admin's unlock opens the guard for one placement, but not for Fleetward's marks", async ({ ns }) => {
  const [own, shared] = [configMap(ns, "own"), configMap(ns, "shared")];
  const [app] = await Promise.all([
    place(placement(ns, { resources: selecting(own, shared) }), own, shared),
    place(placement(ns, { resources: selecting(shared) }, "other"), shared),
  ]);
  const editor = await editorIn(ns);
  await expect(member1.patch(own, EDIT)).rejects.toMatchObject(
    deniedSince(`fleetward member unlock app -n ${ns}`),
  );
  const refused = await fleetward(["member", "unlock", ...naming(app), `--kubeconfig=${editor.kubeconfig}`]);
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining("only an admin") });
  await expect(editor.patch(appliedBindingOf(app), { spec: { unlock: {} } })).rejects.toMatchObject({
    status: 403,
  });

  await unlock(app);
  // The editor is a service account, whose mere additions pass as a controller's.
  await expect(editor.patch(own, { ...EDIT, ...OWNED })).rejects.toMatchObject(
    deniedSince("only those who may unlock"),
  );
  await member1.patch(own, EDIT);
  await editor.patch(own, { data: { value: "by the editor" } });
  await editor.patch(own, { data: { extra: "x" } });
  await expect(member1.patch(shared, EDIT)).rejects.toMatchObject(DENIED);
  await expect(editor.delete(own)).rejects.toMatchObject(deniedSince("only those who may unlock"));
  const forgeries = [
    { labels: { [LABEL.managed]: null } },
    { annotations: { [ANNOTATION.guard]: "Disabled" } },
    { annotations: { [ANNOTATION.digest]: "other" } },
    { annotations: { [ANNOTATION.placement]: `${ns}/other` } },
    { annotations: { [ANNOTATION.object]: null } },
    { managedFields: [{}] },
  ];
  for (const metadata of forgeries)
    await expect(member1.patch(own, { metadata }), JSON.stringify(metadata)).rejects.toMatchObject(DENIED);
  const asAgent = member1.client.patch(
    CONFIG_MAPS,
    own.metadata,
    { data: { hidden: "x" } },
    { manager: "fleetward-member" },
  );
  await expect(asAgent).rejects.toMatchObject(deniedSince("field managers cannot be changed"));

  await lock(app);
  await expect(member1.patch(own, EDIT)).rejects.toMatchObject(DENIED);
  await eventually(async () => expect((await member1.get(own)).data).toEqual(own.data));
  await ready(app);
});

test("kubectl's usual remedies pass, show on the hub without env values, and are undone", async ({ ns }) => {
  const [web, settings] = [deployment(ns), configMap(ns)];
  const app = await place(placement(ns, { resources: selecting(web, settings) }), web, settings);
  await hub.apply(deployment(ns, "web", "shop:2"));
  const { spec } = await member1.sees(web, {
    spec: { template: { spec: { containers: [{ image: "shop:2" }] } } },
  });
  await member1.sees(web, { metadata: { annotations: { "deployment.kubernetes.io/revision": "2" } } });
  await unlock(app);
  await kubectl(ns, "rollout", "undo", "deployment/web");
  await kubectl(ns, "set", "env", "deployment/web", "TOKEN=a-typed-password");
  await kubectl(ns, "scale", "deployment/web", "--replicas=2");
  await kubectl(ns, "delete", "configmap/settings");

  const record = await hubSeesUnlock(app, {
    changes: [
      { action: "Deleted" },
      { path: "/spec/replicas", from: "1", to: "2" },
      { path: "/spec/template/spec/containers/0/env", action: "Added" },
      { path: "/spec/template/spec/containers/0/image", from: '"shop:2"', to: '"shop:1"' },
    ],
  });
  expect(JSON.stringify(record)).not.toContain("a-typed-password");
  await lock(app);
  await eventually(async () => expect((await member1.get(web)).spec).toEqual(spec));
  await member1.sees(settings);
  await ready(app);
});

test("with the agent down, an admin can unlock, and the guard closes on time by itself", async ({ ns }) => {
  const item = configMap(ns);
  const resources = [
    { kind: "Namespace", name: ns },
    { kind: "ConfigMap", name: "settings", namespace: ns },
  ];
  const app = await place(clusterPlacement(ns, { resources }), item);
  await member1.agent.stop();
  await unlock(app);
  await member1.patch(item, { data: { extra: "x" } });
  await expect(member1.delete(namespace(ns))).rejects.toMatchObject(deniedSince("other placements' objects"));
  await expect(member1.patch(namespace(ns), OWNED)).rejects.toMatchObject(
    deniedSince("other placements' objects"),
  );

  await unlock(app, "10s");
  let edits = 0;
  await eventually(() =>
    expect(member1.patch(item, { data: { value: String(++edits) } })).rejects.toMatchObject(
      deniedSince("its unlock has run out"),
    ),
  );
  expect(valueAt(await member1.get(item), "data", "extra")).toBe("x");
  await member1.agent.start();
  await eventually(async () => expect((await member1.get(item)).data).toEqual(item.data));
  await hubSeesUnlock(app, { phase: "Ended", changedObjects: 1 });
});
