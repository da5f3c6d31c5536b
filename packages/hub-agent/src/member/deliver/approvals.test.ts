import { describeWithheld } from "@fleetward/engine/render/withheld";
import { ANNOTATION } from "@fleetward/shared/api/names";
import { Notifier, WritableTable } from "@fleetward/shared/runtime/table";
import { testRuntime } from "@fleetward/shared/testing/virtual-clock";
import { expect, onTestFinished, test, vi } from "vitest";
import { actOnApprovals } from "./approvals.ts";

/** A new leader that finds an approval on the placement `app`, and has yet to render what it withholds. */
async function approved() {
  const runtime = testRuntime();
  onTestFinished(runtime.stop);
  const { clock, log } = runtime;
  const target = { rendering: { lapsed: new Set(["/Secret/shop/key"]) }, source: new Map() };
  const withheld = describeWithheld("1", [], [{ member: "paris", target }]);
  const metadata = { name: "app", uid: "1", annotations: { [ANNOTATION.approvedWithheld]: withheld.token } };
  const placements = new WritableTable(log);
  placements.set("app", { metadata, status: { withheld, approvals: { tokens: [withheld.token] } } });
  const delivery = { member: "paris", target: undefined };
  const [targets, approvals, patch] = [new Notifier(log), new Notifier(log), vi.fn(async () => undefined)];
  actOnApprovals(
    { ...runtime, kube: { patch } },
    {
      placements: Object.assign(placements, { keys: () => ["app"] }),
      bindings: { of: () => [{ spec: { member: "paris" } }] },
      members: new Map(),
      omissions: { lost: () => [] },
      targets,
    },
    Object.assign(new Notifier(log), { get: () => delivery }),
    approvals,
  );
  await clock.settle();
  const approve = vi.fn();
  approvals.onChange(approve);
  function finishRendering() {
    delivery.target = target;
    targets.notify("app");
    return clock.settle();
  }
  return { clock, approve, patch, finishRendering };
}

test("an approval is acted on once the placement is rendered, even if its members are away", async () => {
  const { approve, patch, finishRendering } = await approved();
  expect(patch).not.toHaveBeenCalled();
  await finishRendering();
  expect(approve).toHaveBeenCalledOnce();
  expect(patch).toHaveBeenCalledOnce();
});

test("an approval stays on its placement until it has taken effect", async () => {
  const { clock, approve, patch, finishRendering } = await approved();
  approve.mockImplementationOnce(() => {
    throw new Error("a fault");
  });
  await finishRendering();
  expect(patch).not.toHaveBeenCalled();
  await clock.advance(10_000);
  expect(patch).toHaveBeenCalledOnce();
});
