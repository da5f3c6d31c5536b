import { APPLIED_BINDINGS } from "@fleetward/shared/api/applied-binding";
import { LABEL } from "@fleetward/shared/api/names";
import type { Seen } from "@fleetward/sim/world/interference";
import { afterEach, expect } from "vitest";
import { FaultProxy } from "../harness/fault-proxy.ts";
import { fleetward, hub, spare } from "../harness/fleet.ts";
import { kubeconfigWith } from "../harness/kubeconfigs.ts";
import { configMap, MEMBER_GUARD, memberCluster, placement } from "../harness/objects.ts";
import { joinSpare, resetSpare } from "../harness/spare.ts";
import { place } from "../harness/steps.ts";
import { test } from "../harness/test.ts";
import { eventually } from "../harness/waiting.ts";

afterEach(resetSpare);

test("a leave that is cut short at each of its steps finishes when it is repeated", async ({ ns }) => {
  await joinSpare();
  await place(placement(ns, { clusters: { names: ["spare"] } }), configMap(ns));
  const uids = await spare.uids(configMap(ns));
  using proxy = await FaultProxy.before(spare);
  const kubeconfig = kubeconfigWith(spare, { cluster: { server: proxy.url } });
  const leave = () => fleetward(["member", "leave", "--yes", `--kubeconfig=${kubeconfig}`]);

  for (const step of [
    "/secrets/",
    "/validatingadmissionpolicybindings/",
    "/validatingadmissionpolicies/",
    `/${ns}/configmaps/`,
    "/appliedbindings/",
    "/secrets/",
  ]) {
    proxy.inject(({ method, url }) => (method !== "GET" && url.includes(step) ? { status: 500 } : undefined));
    expect((await leave()).status, step).toBe(1);
  }
  proxy.heal();
  expect(await leave()).toMatchObject({ status: 0 });

  for (const part of MEMBER_GUARD) expect(await spare.find(part)).toBeUndefined();
  expect(await spare.client.list(APPLIED_BINDINGS)).toEqual([]);
  expect(await spare.uids(configMap(ns))).toEqual(uids);
  expect((await spare.get(configMap(ns))).metadata.labels?.[LABEL.managed]).toBeUndefined();
  await hub.loses(memberCluster("spare"));
});

test("an object whose creation arrives after the leave is released by the agent", async ({ ns }) => {
  await joinSpare();
  await place(placement(ns, { clusters: { names: ["spare"] } }), configMap(ns));
  using proxy = await FaultProxy.before(spare);
  await spare.restartAgent({ server: proxy.url });
  const late = configMap(ns, "late");
  const isCreation = ({ method, url }: Seen) => method === "PATCH" && url.includes("/configmaps/late");
  proxy.inject((request) => (isCreation(request) ? { delayMs: 5000 } : undefined));
  await hub.apply(late);
  await eventually(() => expect(proxy.requests.some(isCreation)).toBe(true));
  await spare.cli("member", "leave", "--yes");
  proxy.heal();

  await spare.sees(late, { metadata: { labels: { [LABEL.managed]: "true" } } });
  await eventually(async () => expect((await spare.get(late)).metadata.labels).toBeUndefined(), 90_000);
});
