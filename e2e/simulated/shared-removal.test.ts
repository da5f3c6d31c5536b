import { API_VERSION } from "@fleetward/shared/api/names";
import { afterAll, describe, expect } from "vitest";
import { sealed } from "../harness/applying.ts";
import { hub, member1 } from "../harness/fleet.ts";
import {
  bindingOf,
  configMap,
  deployment,
  deploymentUsing,
  object,
  placement,
  selecting,
  withMetadata,
} from "../harness/objects.ts";
import { barrier, place, ready, restoreFleet } from "../harness/steps.ts";
import { test } from "../harness/test.ts";
import { eventually } from "../harness/waiting.ts";

const GATED = { rollout: { stages: [{ name: "all", approval: true }] } };
const INCOMPLETE = { overrides: ["absent"] };

/** A placement of `shared` alone, which is bound and cannot send it yet. */
async function startWaiting(ns: string, hindrance: object) {
  const named = (spec: object) =>
    placement(ns, { resources: selecting(configMap(ns, "shared")), ...spec }, "next");
  await hub.apply(named(hindrance));
  await hub.sees(bindingOf(named({})));
  return named({});
}

afterAll(restoreFleet);

describe.concurrent("while another placement has yet to send one object", () => {
  test.for([
    ["its rollout's approval", GATED],
    ["a missing Override", INCOMPLETE],
  ] as const)("for want of %s, a deleted placement's others go", async ([, hindrance], { ns }) => {
    const [shared, own] = [configMap(ns, "shared"), configMap(ns, "own")];
    const old = await place(placement(ns), shared, own);
    const uids = await member1.uids(shared);
    const next = await startWaiting(ns, hindrance);
    await hub.delete(old);
    await member1.loses(own);
    await barrier(ns);
    expect(await member1.uids(shared)).toEqual(uids);

    await place(next);
    await hub.loses(bindingOf(old));
    expect(await member1.uids(shared)).toEqual(uids);
  });

  test("a workload that waits keeps what its pods use", async ({ ns }) => {
    const [used, own] = [configMap(ns, "used"), configMap(ns, "own")];
    const old = await place(placement(ns), sealed(ns, deploymentUsing(ns, "web", "used"), used), own);
    const next = (spec = {}) => placement(ns, { resources: selecting(deployment(ns)), ...spec }, "next");
    await hub.apply(deployment(ns), next(GATED));
    await hub.sees(bindingOf(next()));
    await hub.delete(old);
    await member1.loses(own);
    await barrier(ns);
    expect(await member1.get(used)).toMatchObject(used);

    await place(next());
    await member1.loses(used);
  });

  test("an object that is deleted goes, and the one that moves stays", async ({ ns }) => {
    const labels = { owner: "old" };
    const [shared, own, other] = ["shared", "own", "other"].map((name) =>
      withMetadata(configMap(ns, name), { labels }),
    );
    const resources = [{ kind: "ConfigMap", labelSelector: { matchLabels: labels } }];
    const old = await place(placement(ns, { resources }), shared, own, other);
    const uids = await member1.uids(shared);
    const next = await startWaiting(ns, GATED);
    await hub.apply(configMap(ns, "shared"));
    await hub.delete(own);
    await member1.loses(own);

    await place(next);
    await ready(old);
    expect(await member1.uids(shared)).toEqual(uids);
  });
});

test("those others go by the last onRemove, though the member missed it and the hub restarted", async ({
  ns,
}) => {
  const [shared, own] = [configMap(ns, "shared"), configMap(ns, "own")];
  const old = await place(placement(ns), shared, own);
  await startWaiting(ns, GATED);
  await member1.agent.stop();
  await hub.apply(placement(ns, { onRemove: "Keep" }));
  await hub.delete(old);
  await hub.loses(old);
  await hub.restartAgent();
  await member1.agent.start();
  await eventually(async () => expect((await member1.get(own)).metadata.labels).toBeUndefined());
  expect((await member1.get(shared)).metadata.labels).toBeDefined();
});

test("an object does not go back to an old manifest of a placement that no longer selects it", async ({
  ns,
}) => {
  const version = (value: string) => configMap(ns, "shared", { value });
  const second = (name: string) => placement(ns, { resources: [{ kind: "ConfigMap", name }] }, "second");
  const first = await place(placement(ns), version("1"));
  const spec = { placement: "second", entries: [{ labels: { differs: "yes" } }] };
  await hub.apply(object(API_VERSION, "Override", `${ns}/differ`, { spec }), second("shared"));
  await hub.seesCondition(second("shared"), "Ready", { status: "False", reason: "Conflict" });
  await hub.apply(second("mistyped"), version("2"));
  await member1.sees(version("2"), { data: { value: "2" } });
  await hub.delete(first);
  await member1.loses(version("2"));
});

test("an object stays when it passes to a placement whose manifest is the older one", async ({ ns }) => {
  const first = await place(placement(ns), configMap(ns, "shared"));
  const second = placement(ns, {}, "second");
  const differ = (name: string) =>
    object(API_VERSION, "Override", `${ns}/${name}`, {
      spec: { placement: name, entries: [{ labels: { by: name } }] },
    });
  await hub.apply(differ("second"), second);
  await hub.seesCondition(second, "Ready", { status: "False", reason: "Conflict" });
  await hub.apply(differ("app"));
  await member1.sees(configMap(ns, "shared"), { metadata: { labels: { by: "app" } } });
  const uids = await member1.uids(configMap(ns, "shared"));
  await hub.delete(first);
  await member1.sees(configMap(ns, "shared"), { metadata: { labels: { by: "second" } } });
  expect(await member1.uids(configMap(ns, "shared"))).toEqual(uids);
});

test.for([
  ["both", {}],
  ["only the newcomer", { resources: [{ kind: "ConfigMap", name: "other" }] }],
])(
  "placements that swap members finish, though an object that %s now has is edited",
  async ([, leaver], { ns }) => {
    const on = (member: string, name: string, spec = {}) =>
      placement(ns, { clusters: { names: [member] }, ...spec }, name);
    await place(on("member-1", "left"), configMap(ns), configMap(ns, "other"));
    await place(on("member-2", "right"));
    await hub.agent.stop();
    const swapped = [on("member-2", "left", leaver), on("member-1", "right")];
    await hub.apply(
      ...swapped,
      configMap(ns, "settings", { value: "2" }),
      configMap(ns, "other", { value: "2" }),
    );
    const uids = await member1.uids(configMap(ns));
    await hub.agent.start();
    for (const one of swapped) await ready(one);
    await member1.sees(configMap(ns), { data: { value: "2" } });
    expect(await member1.uids(configMap(ns))).toEqual(uids);
  },
);
