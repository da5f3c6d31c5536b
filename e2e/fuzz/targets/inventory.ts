import { deflateRawSync } from "node:zlib";
import { parseFieldSelector, parseLabelSelector } from "@fleetward/hub-agent/inventory/api/selectors";
import { StatusError } from "@fleetward/shared/kube/status-error";
import { DenseBatch, MalformedBatch, readBatch } from "@fleetward/hub-agent/inventory/batch";
import { toEntry } from "@fleetward/hub-agent/inventory/entry";
import { frame, kinds, offer, pod, put } from "@fleetward/hub-agent/inventory/test-batches";
import { redactEnv } from "@fleetward/shared/redaction/env";
import { filled, mutateBytes, mutateJson, nested } from "../mutate.ts";
import { SECRET, type Target } from "../target.ts";

const POD = pod("web", { labels: { app: SECRET }, status: { phase: "Running" } });
const BATCHES = [
  kinds(["/Pod", "apps/Deployment"], ["metrics.k8s.io"]),
  offer([POD]),
  put([POD], [["a", "b"]]),
];
const withSpec = (spec: string) =>
  frame(JSON.stringify(put([{ ...POD, spec: 0 }])).replace(":0", `:${spec}`));

export const inventoryBatch: Target = {
  extremes: [
    () => "",
    () => deflateRawSync(Buffer.alloc(32 << 20)),
    () => frame("[".repeat(8 << 20)),
    () => frame(`${"]".repeat(100_000)}${"[".repeat(100_000)}`),
    () => withSpec(nested(10_000, "9007199254740993")),
    () => withSpec(filled("{}", 800_000)),
    () => withSpec(filled("{}", 8_000_000)),
    () => withSpec(`"${"\\\\".repeat(4_000_000)}"`),
    () => withSpec(JSON.stringify({ message: "env:  ".repeat(1_000_000) })),
    () => withSpec(JSON.stringify({ env: ["aaaaaa"], args: ["a".repeat(4_000_000)] })),
  ],
  mutant(dice) {
    const batch = dice.pick(BATCHES);
    return dice.oneIn(5) ? mutateBytes(dice, frame(batch)) : deflateRawSync(mutateJson(dice, batch));
  },
  parse(input) {
    const batch = readBatch(input);
    if (batch.op !== "put") return false;
    for (const object of batch.objects) redactEnv(object);
    return batch.objects.map(toEntry);
  },
  refusals: [MalformedBatch, DenseBatch],
};

function selectors(parse: (text: string) => unknown, valid: string[]): Target {
  const units = ["a", " ", ",", "(", "a.", "a,", "\\", "\\,", "=", "!"];
  return {
    extremes: [
      () => "a".repeat(1 << 20),
      ...units.flatMap((unit) =>
        ["", "a=", "a in ("].map((start) => () => `${start}${unit.repeat(4080 / unit.length)},(`),
      ),
    ],
    mutant: (dice) => mutateBytes(dice, dice.pick(valid)),
    parse: (input) => parse(input.toString()),
    refusals: [StatusError],
  };
}

export const labelSelector = selectors(parseLabelSelector, [
  "app=web,tier!=db",
  "example.com/zone in (a, b),!old",
  "size>3,team notin (x),app==",
]);

export const fieldSelector = selectors(parseFieldSelector, [
  "status.phase=Running,spec.nodeName!=a",
  String.raw`.metadata.name==a\,b\=c\\`,
]);
