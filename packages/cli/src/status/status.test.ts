import { ApiError, UnreachableError } from "@fleetward/shared/kube/api-error";
import { describe, expect, test, vi } from "vitest";
import { statusLines } from "./lines.ts";
import { placementViews as viewsKnowing } from "./view.ts";
import { waitUntilReady } from "./wait.ts";

const now = Date.parse("2030-01-01T12:00:00Z");
const agent = { state: "running", leader: "a", unchecked: [], now };
const placementViews = (placements, bindings, knowledge = {}) =>
  viewsKnowing(placements, bindings, { agent, ...knowledge });
const outdated = new Map([["shop/app", "a change to ConfigMap"]]);

const holds = (type) => ({ type, status: "True", observedGeneration: 2 });
const placement = (status = {}, generation = 2) => ({
  metadata: { name: "app", namespace: "shop", generation },
  spec: {},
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
      binding("c", { conditions: failing("Scheduled", "FailingOver", "it is replaced") }),
      binding("b", {
        applied: 1,
        renderProblems: [onHub],
        problems: [taken],
        conditions: failing("Applied", "AlreadyExists", "1 failed"),
      }),
      binding("a", {
        renderProblems: [onHub],
        warnings: [{ object: "Pod shop/a", reason: "UnknownField", message: "spec.typo" }],
        notes: [{ reason: "FieldsAdded", message: "by an operator" }],
      }),
    ],
  );
  expect(statusLines(views)).toEqual([
    "Placement shop/app: NotAllowed (see below)",
    "  MEMBER   STATE           OBJECTS   APPLIED   HEALTHY",
    "  a        Ready           2         2         2",
    "  b        AlreadyExists   2         1         2",
    "  c        FailingOver     2         2         2",
    "  Problems:",
    "    on the hub: NotAllowed: Role shop/a: no Roles",
    "    b: AlreadyExists: Secret shop/b: it exists",
    "    c: FailingOver: it is replaced",
    "  Warnings:",
    "    a: UnknownField: Pod shop/a: spec.typo",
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

test("an unreachable member is Unknown, and its counts are only its last word", () => {
  const away = { type: "Healthy", status: "Unknown", reason: "MemberUnreachable", message: "it is away" };
  const problems = [{ object: "Deployment shop/web", reason: "Unhealthy", message: "it crashes" }];
  const views = placementViews(
    [placement({ conditions: [{ ...away, ...holds("Ready"), status: "False" }] })],
    [
      binding("a", {
        conditions: [holds("Applied"), away],
        healthy: 1,
        problems,
        lastHeard: "2030-01-01T11:55:00Z",
      }),
    ],
  );
  expect(views[0].members[0].healthy).toBeUndefined();
  expect(statusLines(views).slice(2)).toEqual([
    expect.stringMatching(/^ {2}a +Unknown +2 +- +-/),
    "  Problems:",
    "    a: MemberUnreachable: it is away",
    "  Unknown now:",
    "    a: last heard 5m ago: 2 objects applied, 1 healthy; Unhealthy: Deployment shop/web: it crashes",
  ]);
});

test.each([
  ["no hub agent runs", { agent: { state: "absent", lastSeen: now - 30_000, now } }, "Unknown"],
  ["the Lease cannot be read", { agent: { state: "unknown", cause: "forbidden", now } }, "Unknown"],
  ["a new leader has yet to check it", { agent: { ...agent, unchecked: ["placements"] } }, "Unknown"],
  ["an object has changed since", { outdated }, "Pending"],
])("a stored Ready is not believed when %s", (_name, knowledge, state) => {
  const views = placementViews([placement()], [binding("a")], knowledge);
  expect(views).toMatchObject([{ ready: false, state, members: [{ state }] }]);
  expect(JSON.stringify(views)).not.toContain('"True"');
  expect(statusLines(views).join()).not.toContain("Ready");
});

test("a placement that is not Ready does not show the rollout before an edit as Complete", () => {
  const conditions = [{ ...holds("Ready"), status: "False", reason: "Unhealthy" }];
  const placements = [placement({ conditions, rollout: { phase: "Complete" } })];
  expect(placementViews(placements, [])[0].rollout).toEqual({ phase: "Complete" });
  expect(placementViews(placements, [], { outdated })[0].rollout).toBeUndefined();
});

test("no member is called Ready while its placement counts some that have not reported", () => {
  expect(placementViews([placement({ unheardMembers: 1 })], [binding("a")])).toMatchObject([
    { members: [{ state: "Unknown" }] },
  ]);
});

describe("waiting", () => {
  const ready = {
    placements: [placement()],
    bindings: [binding("a")],
    partial: false,
    agent,
    outdated: new Map(),
  };
  const wait = (options) =>
    waitUntilReady({
      read: async () => ready,
      compare: async () => new Map(),
      timeoutMs: 20_000,
      progress: () => {},
      ...options,
    });

  test("does not take Ready for an answer while a hub object has changed since", async () => {
    const { reasons } = await wait({ compare: async () => outdated, timeoutMs: 0 });
    expect(reasons).toEqual([expect.stringMatching(/shop\/app.*ConfigMap/)]);
  });

  test("keeps waiting through a change of leader", async () => {
    const read = vi
      .fn(async () => ready)
      .mockResolvedValueOnce({ ...ready, agent: { state: "absent", now } })
      .mockResolvedValueOnce({ ...ready, agent: { ...agent, unchecked: ["placements"] } });
    const progress = vi.fn();
    expect(await wait({ read, progress })).toMatchObject({ reasons: [] });
    expect(progress.mock.calls.flat()).toEqual([
      expect.stringContaining("no hub agent"),
      expect.stringContaining("taken over"),
    ]);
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
    const { failure } = await wait({
      read,
      compare: async () => (changed.length > 0 ? outdated : new Map()),
      timeoutMs: 0,
    });
    expect(failure).toEqual(givesUp ? expect.stringContaining("too slow") : undefined);
  });

  test("stops at once when a right is missing", async () => {
    await expect(wait({ compare: () => Promise.reject(new ApiError(403, "forbidden")) })).rejects.toThrow(
      "forbidden",
    );
  });
});

test("replicas are totalled without those of silent or leaving members, and starting is no problem", () => {
  const replicas = (ready) => ({ replicas: { ready, wanted: 3 } });
  const health = (status, reason) => ({
    conditions: [holds("Applied"), { type: "Healthy", status, reason, message: "why" }],
  });
  const starting = { object: "Deployment shop/web", reason: "Progressing", message: "1 of 3" };
  const [view] = placementViews(
    [placement({ conditions: [{ ...holds("Ready"), status: "False", reason: "Progressing" }] })],
    [
      binding("a", replicas(3)),
      binding("b", { ...replicas(1), ...health("False", "Progressing"), problems: [starting] }),
      binding("c", { ...replicas(3), ...health("Unknown", "MemberUnreachable") }),
      binding("d", replicas(3), { replacedFor: "Drain" }),
      binding("e"),
    ],
  );
  expect(view).toMatchObject({ replicas: { ready: 4, wanted: 9, unknownMembers: 2 }, problems: [] });
  expect(statusLines([view]).slice(1, 12)).toEqual([
    "  MEMBER   STATE         OBJECTS   APPLIED   HEALTHY   REPLICAS",
    "  a        Ready         2         2         2         3/3",
    "  b        Progressing   2         2         2         1/3",
    "  c        Unknown       2         -         -         -",
    "  d        Ready         2         2         2         3/3",
    "  e        Ready         2         2         2         -",
    "  Replicas: 4 of 9 known to be ready, with no count from 2 members",
    "  Problems:",
    "    c: MemberUnreachable: why",
    "  In progress:",
    "    b: Deployment shop/web: 1 of 3",
  ]);
});
