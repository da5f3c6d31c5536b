import { ApiError, UnreachableError } from "@fleetward/shared/kube/api-error";
import { describe, expect, test, vi } from "vitest";
import { statusLines } from "./lines.ts";
import { placementViews } from "./view.ts";
import { waitUntilReady } from "./wait.ts";

const holds = (type) => ({ type, status: "True", observedGeneration: 2 });
const placement = (status = {}, generation = 2) => ({
  metadata: { name: "app", namespace: "shop", generation },
  status: { conditions: [holds("Ready")], ...status },
});
const binding = (member, status = {}, spec = {}) => ({
  metadata: { name: `app.${member}`, namespace: "shop" },
  spec: { placement: { kind: "Placement", name: "app" }, member, ...spec },
  status: {
    desiredDigest: "d",
    appliedDigest: "d",
    objects: 2,
    applied: 2,
    healthy: 2,
    conditions: [holds("Applied"), holds("Healthy")],
    ...status,
  },
});

test("each problem is shown once, with its member, object and cause", () => {
  const onHub = { object: "Role shop/a", reason: "NotAllowed", message: "no Roles" };
  const taken = { object: "Secret shop/b", reason: "AlreadyExists", message: "it exists" };
  const failing = (type, reason, message) => [{ ...holds(type), status: "False", reason, message }];
  const views = placementViews(
    [
      placement({
        conditions: failing("Ready", "NotAllowed", "see below"),
        problems: [onHub, { ...taken, member: "b" }],
      }),
    ],
    [
      binding("c", { conditions: failing("Applied", "MemberUnreachable", "it is away") }),
      binding("b", {
        applied: 1,
        renderProblems: [onHub],
        problems: [taken],
        conditions: failing("Applied", "AlreadyExists", "1 failed"),
      }),
      binding("a", {
        renderProblems: [onHub],
        notes: [{ reason: "FieldsAdded", message: "by an operator" }],
      }),
    ],
  );
  expect(statusLines(views)).toEqual([
    "Placement shop/app: NotAllowed (see below)",
    "  MEMBER   STATE               OBJECTS   APPLIED   HEALTHY",
    "  a        Ready               2         2         2",
    "  b        AlreadyExists       2         1         2",
    "  c        MemberUnreachable   2         2         2",
    "  Problems:",
    "    on the hub: NotAllowed: Role shop/a: no Roles",
    "    b: AlreadyExists: Secret shop/b: it exists",
    "    c: MemberUnreachable: it is away",
    "  Notes:",
    "    a: FieldsAdded: by an operator",
  ]);
});

test("good news about an earlier version is not shown as Ready", () => {
  expect(placementViews([placement({}, 3)], [binding("a", { desiredDigest: "new" })])).toMatchObject([
    { ready: false, state: "Pending", members: [{ state: "Pending" }] },
  ]);
});

test("a deleted placement is shown while a member is still withdrawing, apart from its namesake", () => {
  const namesake = { ...placement(), metadata: { name: "app", generation: 2 } };
  expect(placementViews([namesake], [binding("a", {}, { withdraw: true })])).toMatchObject([
    { kind: "Placement", deleted: true, ready: false, members: [{ state: "Withdrawing" }] },
    { kind: "ClusterPlacement", ready: true, members: [] },
  ]);
});

describe("waiting", () => {
  const ready = { placements: [placement()], bindings: [binding("a")], partial: false };
  const wait = (options) =>
    waitUntilReady({
      read: async () => ready,
      changedInputs: async () => [],
      timeoutMs: 20_000,
      progress: () => {},
      ...options,
    });

  test("does not take Ready for an answer while a hub object has changed since", async () => {
    const { reasons } = await wait({ changedInputs: async () => ["ConfigMap"], timeoutMs: 0 });
    expect(reasons).toEqual([expect.stringMatching(/shop\/app.*ConfigMap/)]);
  });

  test("rides out an API server that is away, and says so once", async () => {
    const away = new UnreachableError("away");
    const read = vi
      .fn(async () => ready)
      .mockRejectedValueOnce(away)
      .mockRejectedValueOnce(away);
    const progress = vi.fn();
    expect(await wait({ read, progress })).toEqual({ snapshot: ready, reasons: [] });
    expect(progress.mock.calls).toEqual([["Waiting: away"]]);
  });

  test.each([
    ["is for the live objects", {}, [], true],
    ["predates an edit", {}, ["ConfigMap"], false],
    ["predates an edit that is becoming a revision", { settling: true }, [], false],
    ["predates an undo", { undo: "1@earlier" }, [], false],
  ])("whether it gives up on a failed rollout that %s", async (_name, fields, changed, givesUp) => {
    const rollout = { phase: "Failed", revision: 2, message: "too slow", undo: "1@a", ...fields };
    const failed = placement({ conditions: [{ ...holds("Ready"), status: "False" }], rollout });
    failed.metadata.annotations = { "fleetward.dev/undo": "1@a" };
    const read = async () => ({ ...ready, placements: [failed] });
    const { failure } = await wait({ read, changedInputs: async () => changed, timeoutMs: 0 });
    expect(failure).toEqual(givesUp ? expect.stringContaining("too slow") : undefined);
  });

  test("stops at once when a right is missing", async () => {
    await expect(
      wait({ changedInputs: () => Promise.reject(new ApiError(403, "forbidden")) }),
    ).rejects.toThrow("forbidden");
  });
});
