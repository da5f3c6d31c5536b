import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { APPROVAL_ANNOTATION, approvalBy } from "@fleetward/shared/api/approvals";
import { ownUsername } from "@fleetward/shared/kube/cluster-facts";
import { describe, expect } from "vitest";
import { backUp } from "./harness/backup.ts";
import { fleetward } from "./harness/command.ts";
import { hub, member2 } from "./harness/fleet.ts";
import { clusterPlacement, configMap, namespace, placement, withMetadata } from "./harness/objects.ts";
import { blocksOf, howTo } from "./harness/recipes.ts";
import { listsHeld, naming } from "./harness/reports.ts";
import { awaitsApproval, completes, staged, version } from "./harness/rollouts.ts";
import { test } from "./harness/test.ts";
import { lacks, userWith } from "./harness/users.ts";
import { eventually } from "./harness/waiting.ts";

const DRY = { dryRun: true };
const GATED = { rest: { approval: true } };
const APPROVE = "approve placements.fleetward.dev app in namespace";
const annotating = (annotations) => ({ metadata: { annotations } });
const nameOf = (user) => ownUsername(user.client);
const run = (user, ...args) => fleetward([...args, "--kubeconfig", user.kubeconfig]);
const misnamed = (write) =>
  expect(write).rejects.toMatchObject({
    status: 403,
    message: expect.stringContaining("must be your own user name"),
  });

describe.concurrent("the verb approve", () => {
  test("lets an approver, and not the author, pass a stage and a held removal, and the history names them", async ({
    ns,
  }) => {
    const [author, approver, viewer] = await Promise.all([
      userWith(ns, "edit", "fleetward-tenant"),
      userWith(ns, "fleetward-approver"),
      userWith(ns, "fleetward-tenant-viewer"),
    ]);
    const [app, by] = [staged(ns, GATED), await nameOf(approver)];
    await author.apply(version(ns, 1), app);
    await awaitsApproval(app, 1);
    for (const user of [author, viewer]) {
      const stderr = expect.stringMatching(`you need the right to ${APPROVE} ${ns}.*fleetward-approver`);
      expect(await run(user, "approve", ...naming(app))).toMatchObject({ status: 1, stderr });
    }
    expect(await run(approver, "approve", "app", "-n", ns)).toMatchObject({ status: 0 });
    expect((await completes(app, 1)).history[0].approvals).toMatchObject([{ stage: "rest", by }]);

    await author.apply(version(ns, 2));
    await awaitsApproval(app, 2);
    const recipe = blocksOf(howTo("approvals"), "sh").find((block) => block.includes("annotate"));
    const script = recipe.replaceAll("-n shop", `-n ${ns}`).replaceAll("placement shop", "placement app");
    await promisify(execFile)("sh", ["-c", script], {
      env: { ...process.env, KUBECONFIG: approver.kubeconfig },
    });
    expect((await completes(app, 2)).history[1].approvals).toMatchObject([{ stage: "rest", by }]);

    // The author goes on applying the same file, beside the approver's annotations.
    await author.apply(app, staged(ns, GATED, { clusters: { names: ["nobody"] } }));
    await listsHeld(app, { name: "member-1" }, member2);
    expect(await run(approver, "approve", ...naming(app), "--yes")).toMatchObject({ status: 0 });
    await member2.loses(configMap(ns));
    const what = "removing the placement from member-1, member-2";
    await hub.sees(app, { status: { approvals: { history: [{ kind: "Removal", by, what }] } } });
    await eventually(async () =>
      expect((await hub.get(app)).metadata.annotations).not.toHaveProperty([APPROVAL_ANNOTATION.Removal]),
    );
  });

  test("is needed for every kind of approval, on create as on update, under the caller's own name", async ({
    ns,
  }) => {
    const [author, both] = await Promise.all([
      userWith(ns, "fleetward-tenant"),
      userWith(ns, "fleetward-tenant", "fleetward-approver"),
    ]);
    const app = placement(ns);
    const [authorName, ownName] = await Promise.all([nameOf(author), nameOf(both)]);
    for (const kind of Object.keys(APPROVAL_ANNOTATION)) {
      await lacks(
        APPROVE,
        author.create(withMetadata(app, { annotations: approvalBy(authorName, kind, "t") }), DRY),
      );
      await misnamed(both.create(withMetadata(app, { annotations: approvalBy("bob", kind, "t") }), DRY));
    }
    await author.apply(app);
    for (const [kind, annotation] of Object.entries(APPROVAL_ANNOTATION)) {
      await lacks(APPROVE, author.patch(app, annotating(approvalBy(authorName, kind, "t"))));
      await misnamed(both.patch(app, annotating({ [annotation]: "t" })));
      await misnamed(both.patch(app, annotating(approvalBy("bob", kind, "t"))));
      await both.patch(app, annotating(approvalBy(ownName, kind, "t")));
    }
    const by = "fleetward.dev/approved-stage-by";
    await lacks(APPROVE, author.patch(app, annotating({ [by]: authorName })));
    await lacks(APPROVE, author.patch(app, annotating({ [by]: null })));
    await misnamed(hub.patch(app, annotating({ [APPROVAL_ANNOTATION.Stage]: "other" })));

    const [saved] = await backUp(app);
    const restored = await hub.create(withMetadata(saved, { name: "restored", finalizers: [] }), DRY);
    expect(restored.metadata.annotations).toMatchObject({ [by]: ownName });
    await author.patch(app, annotating({ [APPROVAL_ANNOTATION.Stage]: null, [by]: null }));
  });

  test("gives an approver no other change", async ({ ns }) => {
    const approver = await userWith(ns, "fleetward-approver", "list *.*");
    const app = withMetadata(placement(ns), { annotations: { note: "a" } });
    await hub.apply(app);
    const owner = { apiVersion: "v1", kind: "ConfigMap", name: "gone", uid: "1" };
    for (const change of [
      { spec: { clusters: { names: ["other"] } } },
      { metadata: { labels: { team: "other" } } },
      { metadata: { finalizers: ["example.com/stay"] } },
      { metadata: { ownerReferences: [owner] } },
      annotating({ "fleetward.dev/paused": "true" }),
      annotating({ note: null }),
    ])
      await lacks("update placements.fleetward.dev app", approver.patch(app, change));
  });

  test("is needed to move, drop or delete a stage that asks for approval", async ({ ns }) => {
    const [author, both] = await Promise.all([
      userWith(ns, "fleetward-tenant"),
      userWith(ns, "fleetward-tenant", "fleetward-approver"),
    ]);
    const app = staged(ns);
    await author.apply(
      app,
      staged(ns, GATED),
      staged(ns, { canary: { soak: "1m" }, timeout: "1h", ...GATED }),
    );
    const everyone = { canary: { clusters: { names: ["*"] } }, ...GATED };
    for (const edited of [
      staged(ns),
      staged(ns, everyone),
      staged(ns, { rest: { name: "other", approval: true } }),
    ])
      await lacks(APPROVE, author.apply(edited));
    await lacks(APPROVE, author.patch(app, { spec: { rollout: null } }));
    const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "gone", uid: "1" }];
    await lacks(APPROVE, author.patch(app, { metadata: { ownerReferences } }));
    await lacks(APPROVE, author.delete(app));
    await lacks(
      APPROVE,
      author.client.request({ method: "DELETE", path: `/apis/fleetward.dev/v1/namespaces/${ns}/placements` }),
    );
    await both.apply(staged(ns, everyone));
    await both.delete(app);
    await hub.loses(app);
  });

  test("is not needed by Kubernetes to collect a placement, or to empty its namespace", async ({ ns }) => {
    const owner = await hub.create(configMap(ns, "owner"));
    const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "owner", uid: owner.metadata.uid }];
    const [owned, other] = ["owned", "other"].map((name) => withMetadata(staged(ns, GATED), { name }));
    await hub.apply(withMetadata(owned, { ownerReferences }), other);
    await hub.delete(owner);
    await hub.loses(owned);
    await hub.delete(namespace(ns));
    await hub.loses(other);
  });

  test("covers ClusterPlacements, and doctor names it", async ({ ns, onTestFinished }) => {
    const [reader, approver] = await Promise.all([
      userWith("", "get,list,patch *.*"),
      userWith("", "fleetward-approver"),
    ]);
    const rollout = { stages: [{ name: "all", approval: true }] };
    const app = clusterPlacement(ns, { resources: [{ kind: "ConfigMap", namespace: ns }], rollout });
    await hub.apply(version(ns, 1), app);
    onTestFinished(async () => {
      await hub.delete(app);
    });
    await awaitsApproval(app, 1);
    expect((await run(reader, "doctor")).stdout).toMatch(
      /warning hub approvals .* you lack the right to approve /,
    );
    expect((await run(reader, "approve", ...naming(app))).stderr).toContain(
      `approve clusterplacements.fleetward.dev ${app.metadata.name} to`,
    );
    expect(await run(approver, "approve", ...naming(app))).toMatchObject({ status: 0 });
    await completes(app, 1);
  });
});
