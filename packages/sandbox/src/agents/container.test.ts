import { expect, test } from "vitest";
import { deploymentSchema, invocationOf } from "./container.ts";

function invoke(args: string[], env: object[]) {
  const deployment = deploymentSchema.parse({
    metadata: { name: "agent", namespace: "fleet" },
    spec: { template: { spec: { serviceAccountName: "robot", containers: [{ args, env }] } } },
  });
  return invocationOf(deployment, async (name, key) =>
    name === "proxy" && key === "url" ? "$(A)" : undefined,
  );
}

test("variables resolve and expand as they do in a pod", async () => {
  const env = [
    { name: "A", valueFrom: { fieldRef: { fieldPath: "metadata.namespace" } } },
    { name: "B", value: "$(A)-$(C)" },
    { name: "C", valueFrom: { secretKeyRef: { name: "proxy", key: "url" } } },
    { name: "D", valueFrom: { secretKeyRef: { name: "absent", key: "url", optional: true } } },
  ];
  expect(await invoke(["$(A)", "$$(A)", "$(D)"], env)).toEqual({
    args: ["fleet", "$(A)", "$(D)"],
    env: { A: "fleet", B: "fleet-$(C)", C: "$(A)" },
  });
});

test.each([
  [{ secretKeyRef: { name: "absent", key: "url" } }, "Secret fleet/absent"],
  [{ resourceFieldRef: { resource: "limits.cpu" } }, "cannot resolve the variable A"],
])("a variable that cannot be resolved is an error (%j)", async (valueFrom, message) => {
  await expect(invoke([], [{ name: "A", valueFrom }])).rejects.toThrow(message);
});
