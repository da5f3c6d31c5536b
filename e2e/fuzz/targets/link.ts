import { decodeMessage, ProtocolError } from "@fleetward/shared/link/channel";
import { LIMITS, toHub, toMember, type ToHub, type ToMember } from "@fleetward/shared/link/protocol";
import { filled, mutateJson, nested } from "../mutate.ts";
import { SECRET, type Target } from "../target.ts";

const placement = "shop/web";
const key = "/Secret/shop/login";
const amounts = { cpuMillis: 1, memoryMiB: 1, pods: 1 };
const problems = [{ object: "Secret shop/login", reason: "Failed", message: SECRET }];
const counts = { objects: 2, applied: 1, healthy: 1, pending: 0, failed: 1 };
const manifest = { apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, data: { a: SECRET } };

const TO_HUB: ToHub[] = [
  { type: "hello", features: ["inventory"], placements: [placement] },
  {
    type: "facts",
    facts: {
      kubernetesVersion: "v1.33.0",
      agentVersion: "1.0.0",
      nodes: 1,
      capacity: amounts,
      free: amounts,
    },
    guardProblem: "none",
  },
  { type: "holding", placement, objects: [{ key, digest: "d", since: 1, origin: key }], more: false },
  { type: "report", placement, digest: "d", ...counts, problems, unhealthy: problems, notes: [] },
  { type: "withdrawn", placement },
  { type: "inventoryState", kinds: [{ group: "", resource: "pods", state: "Synced" }], omitted: 1 },
];

const TO_MEMBER: ToMember[] = [
  { type: "welcome", features: ["inventory"], placements: [placement] },
  { type: "open", placement },
  { type: "put", placement, stamp: 1, objects: [{ digest: "d", origin: key, manifest }], digest: "d" },
  {
    type: "put",
    placement,
    stamp: 1,
    objects: [],
    policy: {
      onRemove: "Keep",
      apply: {
        existing: "Adopt",
        drift: "Repair",
        immutable: "Fail",
        guard: "Enforce",
        ignoreFields: [{ kind: "Deployment", name: "web", path: "/spec/replicas" }],
      },
      health: [{ apiVersion: "apps/v1", kind: "Deployment", expression: "true" }],
    },
  },
  { type: "remove", placement, keys: [key] },
  { type: "withdraw", placement, onRemove: "DeleteAll", spare: [key] },
  { type: "orphan", placement },
  { type: "namespace", name: "shop", podSecurity: { "pod-security.kubernetes.io/enforce": "baseline" } },
  { type: "inventory", rules: [{ group: "apps", resources: ["*"], versions: ["v1"], customOnly: false }] },
  { type: "inventoryAck", want: [0], refused: "OverQuota" },
];

/** `bytes` is the most that the socket lets through. */
function messages(
  schema: typeof toHub | typeof toMember,
  valid: object[],
  bytes: number,
  lists: [type: string, field: string, item: string][],
): Target {
  const room = bytes - 200;
  const message = (type: string, field: string, value: string) =>
    `{"type":"${type}","placement":"a","stamp":1,"features":[],"${field}":${value}}`;
  return {
    costly: [
      () => message("put", "objects", `[{"digest":"d","manifest":${filled("{}", Math.min(room, 3 << 20))}}]`),
      () => message("later", "a", filled("9007199254740993", 1 << 20)),
    ],
    extremes: [
      () => "",
      () => "[".repeat(bytes),
      () => message("hello", "placements", '{"length":{"toString":1}}'),
      () => message("welcome", "placements", filled('"A"', 590_000)),

      () => message("later", "a", nested(room / 2)),
      () => message("later", "a", nested(100_000, "9007199254740993")),
      () => message("later", "a", "9".repeat(room)),

      () => message("later", "a", `${" ".repeat(room)}1`),
      ...lists.map(
        ([type, field, item]) =>
          () =>
            message(type, field, filled(item, room)),
      ),
    ],
    mutant: (dice) => mutateJson(dice, dice.pick(valid)),
    parse: (input) => decodeMessage(schema, input.toString()),
    refusals: [ProtocolError],
  };
}

export const messageToHub = messages(toHub, TO_HUB, LIMITS.bytesToHub, [
  ["hello", "placements", "0"],
  ["holding", "objects", "{}"],
  ["inventoryState", "kinds", "{}"],
]);

export const messageToMember = messages(toMember, TO_MEMBER, LIMITS.bytesToMember, [
  ["welcome", "placements", "0"],
  ["put", "objects", "{}"],
  ["put", "objects", `{"a":"${"a".repeat(20)}"}`],
  ["withdraw", "spare", `"${"a".repeat(20)}"`],
]);
