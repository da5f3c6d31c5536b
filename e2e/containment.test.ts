import { describe, expect } from "vitest";
import { hub, member1 } from "./harness/fleet.ts";
import { configMap, object, placement, widgetCrd } from "./harness/objects.ts";
import { statusSays } from "./harness/reports.ts";
import { place, ready, SETTLING_MS } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { throughout } from "./harness/waiting.ts";

const DEEP = JSON.parse(`${'{"a":'.repeat(2000)}1${"}".repeat(2000)}`) as object;

describe.concurrent("one tenant's input", () => {
  test("a deeply nested object, on the hub or on a member, holds up no other and is not removed", async ({
    ns,
  }) => {
    const group = `${ns}.example.com`;
    const widget = (name: string, size = 1) =>
      object(`${group}/v1`, "Widget", `${ns}/${name}`, { spec: { size } });
    for (const site of [hub, member1]) {
      await site.apply(widgetCrd(group));
      await site.seesCondition(widgetCrd(group), "Established");
    }
    const resources = [{ apiVersion: `${group}/v1`, kind: "Widget" }];
    const app = await place(placement(ns, { resources }), widget("deep"), widget("other"));
    const uids = await member1.uids(widget("deep"));

    await hub.patch(widget("deep"), { spec: { nested: DEEP } });
    await statusSays(app, ["OverLimit", `Widget ${ns}/deep`, "200 levels"]);
    await member1.exempt.patch(widget("other"), { spec: { nested: DEEP } });
    await hub.apply(widget("new"));
    await member1.sees(widget("new"));
    await throughout(SETTLING_MS, async () => expect(await member1.uids(widget("deep"))).toEqual(uids));

    await hub.patch(widget("deep"), { spec: { nested: null, size: 2 } });
    await member1.sees(widget("deep"), { spec: { size: 2 } });
    await ready(app);
  });

  test("a placement with too many costly patterns is refused, and keeps what it runs", async ({ ns }) => {
    const app = await place(placement(ns), configMap(ns));
    const names = Array.from({ length: 101 }, (_, n) => `*none-${n}*`);
    await hub.apply(placement(ns, { resources: names.map((name) => ({ name })), clusters: { names } }));
    await statusSays(app, ["OverLimit", "202 name patterns", "the limit is 100"]);
    await hub.apply(configMap(ns, "settings", { value: "2" }));
    await throughout(SETTLING_MS, async () =>
      expect(await member1.get(configMap(ns))).toMatchObject({ data: { value: "1" } }),
    );

    await hub.apply(app);
    await member1.sees(configMap(ns), { data: { value: "2" } });
    await ready(app);
  });

  test.for([hub, member1])("the agent on $name exports its event loop's lag", async ({ agent }) => {
    const metrics = await (await fetch(`${agent.healthUrl}/metrics`)).text();
    expect(metrics).toMatch(/^fleetward_event_loop_lag_seconds_count [1-9]/m);
    expect(metrics).toMatch(/^fleetward_event_loop_lag_max_seconds \d/m);
  });
});
