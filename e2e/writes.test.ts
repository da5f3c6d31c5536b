import { LABEL, MANAGER } from "@fleetward/shared/api/names";
import { RESOURCE_BINDINGS } from "@fleetward/shared/api/resource-binding";
import { expect } from "vitest";
import { hub, member1, members } from "./harness/fleet.ts";
import { openNamespace } from "./harness/namespaces.ts";
import {
  appliedBindingOf,
  bindingOf,
  configMap,
  deployment,
  namespace,
  placement,
  secret,
  service,
  withMetadata,
} from "./harness/objects.ts";
import { override } from "./harness/overriding.ts";
import { staged } from "./harness/rollouts.ts";
import { atRest, place, ready } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { eventually, throughout } from "./harness/waiting.ts";

/** Longer than the link's heartbeat and than any watch, neither of which may lead to a write. */
const QUIET_MS = 36_000;

test("the hub agent and another controller share one binding's status with no lost field", async ({ ns }) => {
  const writes = hub.recordWrites();
  const app = placement(ns);
  const { metadata } = bindingOf(app);
  await hub.apply(configMap(ns, "item-0"), app);
  await hub.sees(bindingOf(app));

  // The third party keeps writing until each of the agent's writers has written several times meanwhile.
  let round = 0;
  await eventually(async () => {
    const conditions = [{ type: "Audited", status: "True", reason: "Checked", message: `round ${++round}` }];
    await Promise.all([
      hub.client.applyStatus(RESOURCE_BINDINGS, metadata, { conditions }, "auditor"),
      hub.apply(configMap(ns, `item-${round}`)),
      hub.apply(placement(ns, { onRemove: round % 2 ? "DeleteAll" : "DeleteExceptData" })),
    ]);
    for (const manager of [MANAGER.scheduler, MANAGER.member]) {
      const own = writes().filter(
        ({ uri }) => uri.includes(`/${ns}/resourcebindings/`) && uri.includes(manager),
      );
      expect(own.length, manager).toBeGreaterThanOrEqual(3);
    }
  });

  await ready(app);
  await hub.sees(bindingOf(app), { status: { objects: round + 1, applied: round + 1 } });
  for (const type of ["Scheduled", "Rendered", "Applied", "Healthy"])
    await hub.seesCondition(bindingOf(app), type);
  const binding = await hub.seesCondition(bindingOf(app), "Audited", { message: `round ${round}` });
  const entries = binding.metadata.managedFields ?? [];
  expect(entries.filter(({ operation }) => operation !== "Apply")).toEqual([]);
  const statusManagers = entries
    .filter(({ subresource }) => subresource === "status")
    .map(({ manager }) => manager);
  expect(new Set(statusManagers)).toEqual(new Set(["auditor", MANAGER.member]));
  // A write to a binding is fenced by its version, so it can lose to another and be sent again.
  const isFenced = (uri: string) => uri.includes("/resourcebindings/");
  expect(writes().filter(({ uri, code }) => uri.includes(ns) && code === 409 && !isFenced(uri))).toEqual([]);

  const record = await member1.sees(appliedBindingOf(app), { status: { applied: round + 1 } });
  expect(record.metadata.managedFields?.filter(({ operation }) => operation !== "Apply")).toEqual([]);
});

test("a field that an earlier version's manager holds goes when it no longer applies", async ({ ns }) => {
  const app = await place(placement(ns), configMap(ns));
  const { metadata } = bindingOf(app);
  const renderProblems = [{ reason: "OverrideFailed", message: "it was put right" }];
  const rendered = { type: "Rendered", status: "False", reason: "OverrideFailed" };
  await hub.client.applyStatus(
    RESOURCE_BINDINGS,
    metadata,
    { objects: 1, renderProblems, conditions: [rendered] },
    MANAGER.renderer,
  );
  await eventually(async () => {
    const binding = await hub.seesCondition(bindingOf(app), "Rendered");
    expect(binding.status).toMatchObject({ objects: 1, applied: 1 });
    expect(binding.status).not.toHaveProperty("renderProblems");
  });
});

test("at rest the agents write nothing, even while a placement is failing", async ({
  ns,
  onTestFinished,
}) => {
  const resources = [{ kind: "Service" }, { kind: "Deployment" }];
  const refused = placement(ns, {}, "refused");
  await member1.apply(openNamespace(ns), configMap(ns));
  await hub.apply(configMap(ns), refused);
  await place(placement(ns, { resources, clusters: { names: ["*"] } }), service(ns), deployment(ns));
  await hub.seesCondition(refused, "Applied", { reason: "AlreadyExists" });

  const gated = `${ns}-gated`;
  const stuck = staged(gated);
  onTestFinished(async () => {
    await hub.delete(stuck);
  });
  await hub.apply(withMetadata(namespace(gated), { labels: { [LABEL.templates]: "true" } }));
  await hub.apply(deployment(gated, "web", "shop:broken"), stuck);
  await place(placement(ns, { resources: [{ kind: "Secret" }] }, "tuned"), secret(ns, "login"));
  const failing = override(ns, [{ patches: [{ op: "remove", path: "/absent" }] }], "failing", "tuned");
  await hub.apply(failing);
  await hub.seesCondition(failing, "Ready", { reason: "OverrideFailed" });
  await hub.seesCondition(bindingOf(stuck), "Healthy", { reason: "Unhealthy" });
  await atRest();

  const recorders = [hub, ...members].map((site) => site.recordWrites());
  await throughout(QUIET_MS, () => expect(recorders.flatMap((writes) => writes())).toEqual([]));
});
