import { expect } from "vitest";
import { hub, member1 } from "../harness/fleet.ts";
import { bindingOf, configMap, placement } from "../harness/objects.ts";
import { atRest, place, ready } from "../harness/steps.ts";
import { test } from "../harness/test.ts";

test("a change to one object of many writes only that object on the member", async ({ ns }) => {
  await place(placement(ns), ...Array.from({ length: 20 }, (_, i) => configMap(ns, `item-${i}`)));
  const writes = member1.recordWrites();
  await hub.apply(configMap(ns, "item-7", { value: "2" }));
  await member1.sees(configMap(ns, "item-7"), { data: { value: "2" } });
  await atRest();
  const paths = writes().map(({ uri }) => uri.split("?")[0]);
  expect(paths.filter((path) => path?.includes(`/namespaces/${ns}`))).toEqual([
    `/api/v1/namespaces/${ns}/configmaps/item-7`,
  ]);
});

test("a binding takes two writes to make, and one for each change", async ({ ns }) => {
  const writes = hub.recordWrites();
  const count = () => writes().filter(({ uri }) => uri.includes(`/${ns}/resourcebindings/`)).length;
  const app = await place(placement(ns), configMap(ns));
  await atRest();
  expect(count()).toBe(2);
  for (const type of ["Scheduled", "Rendered", "Applied", "Healthy"])
    await hub.seesCondition(bindingOf(app), type);
  for (const [changes, changed] of [
    configMap(ns, "settings", { value: "2" }),
    configMap(ns, "more"),
  ].entries()) {
    await hub.apply(changed);
    await ready(app);
    await atRest();
    expect(count()).toBe(3 + changes);
  }
});
