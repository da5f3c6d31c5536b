import { randomBytes } from "node:crypto";
import { describe, expect } from "vitest";
import { anywhere, sealed } from "../harness/applying.ts";
import { hub, member1 } from "../harness/fleet.ts";
import {
  clusterPlacement,
  configMap,
  deployment,
  deploymentUsing,
  envelopeOf,
  namespace,
  object,
  placement,
  secret,
  widgetCrd,
} from "../harness/objects.ts";
import { annotated, chartPlacement, inWave, recordJournal } from "../harness/ordering.ts";
import { statusSays } from "../harness/reports.ts";
import { place, ready, restoreFleet, SETTLING_MS } from "../harness/steps.ts";
import { test } from "../harness/test.ts";
import { throughout } from "../harness/waiting.ts";

const EVERYTHING = { resources: [{ kind: "ConfigMap" }, { kind: "Deployment" }] };
const database = (ns: string, image = "db:1") => inWave(-1, deployment(ns, "db", image));
const settings = (ns: string, value = "1") => configMap(ns, "settings", { value });

describe.concurrent("waves", () => {
  test("of hub objects go from the lowest up, each when the one before is healthy", async ({ ns }) => {
    const last = annotated(configMap(ns, "last"), { "argocd.argoproj.io/sync-wave": "2" });
    const [app, journal] = [placement(ns, EVERYTHING), recordJournal(ns)];
    await hub.apply(last, settings(ns), deployment(ns), database(ns, "broken"), app);
    await statusSays(app, ["Waiting", "3 objects wait for wave -1 to be healthy"], [`Deployment ${ns}/db`]);
    expect(journal()).toEqual(["+db"]);

    await hub.apply(database(ns));
    await ready(app);
    expect(journal()).toEqual(["+db", "+db", "+settings", "+web", "+last"]);
  });

  test("hold an update and what it drops, and the old version is still repaired", async ({ ns }) => {
    const [dropped, steady] = [configMap(ns, "dropped"), configMap(ns, "steady")];
    const app = await place(
      chartPlacement(ns),
      envelopeOf(ns, "chart", database(ns), settings(ns), steady, dropped),
    );
    await hub.apply(envelopeOf(ns, "chart", database(ns, "broken"), settings(ns, "2"), steady));
    await statusSays(app, ["2 objects wait for wave -1"]);
    for (const value of ["edited", "again"]) {
      await member1.exempt.patch(settings(ns), { data: { value } });
      await member1.sees(settings(ns), { data: { value: "1" } });
    }
    for (const item of [settings(ns), steady]) {
      await member1.exempt.delete(item);
      await member1.sees(item, { data: { value: "1" } });
    }
    await member1.get(dropped);

    await hub.apply(envelopeOf(ns, "chart", database(ns, "db:2"), settings(ns, "2"), steady));
    await member1.sees(settings(ns), { data: { value: "2" } });
    await member1.loses(dropped);
    await ready(app);
  });

  test("hold even when the later ones arrive several messages earlier", async ({ ns }) => {
    const bulk = ["a", "b", "c"].map((name) =>
      configMap(ns, name, { value: randomBytes(200_000).toString("base64") }),
    );
    const journal = recordJournal(ns);
    await place(placement(ns, EVERYTHING), ...bulk, database(ns));
    expect(journal()[0]).toBe("+db");
  });

  test("hold while the first to have one has yet to get its share of replicas", async ({ ns }) => {
    const app = placement(ns, { replicas: { mode: "Divide" } });
    await place(app, envelopeOf(ns, "chart", configMap(ns)));
    const journal = recordJournal(ns);
    const edited = configMap(ns, "settings", { value: "2" });
    await hub.apply(envelopeOf(ns, "chart", edited, inWave(-1, deployment(ns, "db"))));
    await member1.sees(edited, { data: edited.data });
    expect(journal()).toEqual(["+db", "+settings"]);
  });

  test("that are no number are reported, and hold up later ones", async ({ ns }) => {
    const [app, later] = [placement(ns), inWave(1, configMap(ns, "later"))];
    await hub.apply(inWave("first", settings(ns)), later, app);
    await statusSays(app, ["InvalidWave", `${ns}/settings`, "fleetward.dev/wave must be a whole number"]);
    expect([await member1.find(settings(ns)), await member1.find(later)]).toEqual([undefined, undefined]);
    await place(app, settings(ns));
  });

  test("do not hold the Namespace or the CRD that an earlier one needs", async ({ ns }) => {
    const [home, group] = [`${ns}-home`, `${ns}.example.com`];
    const widget = inWave(-5, object(`${group}/v1`, "Widget", `${home}/first`, { spec: {} }));
    const contents = [widget, inWave(3, namespace(home)), inWave(3, widgetCrd(group))];
    const envelope = sealed(ns, ...contents);
    const app = await place(
      clusterPlacement(ns, { resources: anywhere(envelope), onRemove: "DeleteAll" }),
      envelope,
    );
    await hub.delete(app);
    await member1.loses(namespace(home), widgetCrd(group));
  });

  test("do not hold a dependency, which also goes last", async ({ ns }) => {
    const user = inWave(-1, deploymentUsing(ns, "db", "settings"));
    const journal = recordJournal(ns);
    const app = await place(
      placement(ns, { resources: [{ kind: "Deployment" }] }),
      settings(ns),
      user,
      deployment(ns),
    );
    await hub.delete(app);
    await member1.loses(settings(ns));
    expect(journal()).toEqual(["+settings", "+db", "+web", "-web", "-db", "-settings"]);
  });

  test("wait while an envelope cannot be read, since it may hold an earlier one", async ({ ns }) => {
    const [app, envelope] = [placement(ns), envelopeOf(ns, "first", database(ns))];
    const later = inWave(1, settings(ns));
    await hub.apply({ ...envelope, data: { broken: "kind: [" } }, later, app);
    await statusSays(app, ["InvalidEnvelope"], ["waits for the rest of the change"]);
    expect(await member1.find(later)).toBeUndefined();
    await hub.delete(envelope);
    await ready(app);
  });

  test("keep an object that waits in one placement from being deleted by the one that it leaves", async ({
    ns,
  }) => {
    const moving = secret(ns, "moving");
    const from = await place(placement(ns, { resources: [{ kind: "Secret" }] }, "from"), moving);
    const uids = await member1.uids(moving);
    const app = placement(ns, { resources: [{ kind: "Secret" }, { kind: "Deployment" }] });
    await hub.apply(database(ns, "broken"), app);
    await statusSays(app, ["1 object waits for wave -1"]);
    await hub.delete(from);
    await throughout(SETTLING_MS, () => member1.get(moving));
    await place(app, database(ns));
    expect(await member1.uids(moving)).toEqual(uids);
  });
});

test("removal goes from the highest wave down, also after a restart", async ({ ns }) => {
  const top = inWave(1, configMap(ns, "top"));
  const app = await place(placement(ns, EVERYTHING), top, settings(ns), database(ns));
  await member1.exempt.patch(top, { metadata: { finalizers: ["example.com/slow"] } });
  await member1.agent.stop();
  await hub.delete(app);
  const journal = recordJournal(ns);
  await restoreFleet();
  await throughout(2 * SETTLING_MS, () => member1.uids(settings(ns), database(ns)));
  await member1.exempt.patch(top, { metadata: { finalizers: null } });
  await member1.loses(database(ns));
  expect(journal().filter((entry) => entry.startsWith("-"))).toEqual(["-top", "-settings", "-db"]);
});
