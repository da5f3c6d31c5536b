import { expect, test } from "vitest";
import { Referee } from "./referee.ts";
import { excesses, shortfalls } from "./shortfalls.ts";
import { firstWishes, PLACEMENT_NAMES, placementFor } from "./wishes.ts";

const copy = (version, more = {}) => ({ version, isBroken: false, isManaged: true, ...more });

/** A referee whose fleet has settled with version 1 of everything on the members `a` and `b`. */
function settled() {
  const wishes = firstWishes();
  wishes.members.a.isJoined = wishes.members.b.isJoined = true;
  const first = structuredClone(wishes);
  const changed = new Map();
  changed.set("homing/web on a", undefined);
  const survey = (member, id) => {
    if (changed.has(`${id} on ${member}`)) return changed.get(`${id} on ${member}`);
    return first.members[member].isJoined && placementFor(first, member, id)
      ? copy(1, { replicas: 3, team: first.objects[id].team })
      : undefined;
  };
  const broken = [];
  const referee = new Referee(survey, (promise) => broken.push(promise));
  referee.settled(wishes);
  const wish = (change) => {
    change(wishes);
    referee.wished(wishes);
  };
  return { referee, wishes, wish, broken, changed, survey };
}

const UNASKED = "nothing is deleted unasked";
const mistype = ({ placements }) => (placements.shop.typo = "resources");

test.each([
  ["left", []],
  ["right", [UNASKED]],
])(
  "deleting a copy from %s, when its source is labelled for a placement that a restore lost",
  (team, expected) => {
    const { referee, wish, broken } = settled();
    wish(({ objects, placements, slipped }) => {
      delete placements.right;
      slipped.placements.right = {};
      objects["shared/one"].team = "right";
    });
    referee.deleted("a", "shared/one", team);
    expect(broken).toEqual(expected);
  },
);

test("a typo that was put right does not excuse deleting an object that has moved since", () => {
  const { referee, wish, broken } = settled();
  wish(({ placements }) => (placements.left.typo = "resources"));
  wish(({ placements }) => (placements.left.typo = undefined));
  wish(({ objects }) => (objects["shared/one"].team = "right"));
  referee.deleted("a", "shared/one", "right");
  expect(broken).toEqual([UNASKED]);
});

test.each([
  ["a wanted object", () => undefined, [UNASKED]],
  ["one that was deleted on the hub", ({ wish }) => wish(({ objects }) => delete objects["shop/one"]), []],
  ["one that a drain moves", ({ wish }) => wish(({ members }) => (members.b.isDrained = true)), []],
  ["one that a mistyped selector lost", ({ wish }) => wish(mistype), [UNASKED]],
  ["the same, once approved", ({ wish, referee }) => [wish(mistype), referee.approvedRemovals("shop")], []],
  [
    "the same, approved too early",
    ({ wish, referee }) => [referee.approvedRemovals("shop"), wish(mistype)],
    [UNASKED],
  ],
  [
    "the same, approved elsewhere",
    ({ wish, referee }) => [wish(mistype), referee.approvedRemovals("packed")],
    [UNASKED],
  ],
])("deleting %s", (_name, prepare, expected) => {
  const fleet = settled();
  prepare(fleet);
  fleet.referee.deleted("b", "shop/one");
  expect(fleet.broken).toEqual(expected);
});

test("an order lasts until the fleet has settled, and never covers a volume or its namespace", () => {
  const { referee, wishes, wish, broken } = settled();
  wish(({ placements }) => delete placements.shop);
  wish(({ placements }) => (placements.shop = {}));
  for (const id of ["shop/one", "shop/data", "shop"]) referee.deleted("a", id);
  referee.settled(wishes);
  referee.deleted("b", "shop/one");
  expect(broken).toEqual(["no volume goes", "no volume goes", UNASKED]);
});

test("a placement with a count leaves a member only once another has taken its place", () => {
  const { referee, broken, changed } = settled();
  referee.deleted("b", "roaming/one");
  expect(broken).toEqual([UNASKED]);
  changed.set("roaming/one on c", copy(1));
  referee.deleted("b", "roaming/one");
  expect(broken).toEqual([UNASKED]);
});

test("only the canary may be sent the private Secret, or get a version that nobody approved", () => {
  const { referee, broken } = settled();
  for (const member of ["a", "b"]) {
    referee.sent(member, "shop/private");
    referee.wrote(member, "staged/one", copy(1), copy(2));
  }
  referee.approvedStage(3);
  referee.wrote("b", "staged/one", copy(2), copy(3));
  expect(broken).toEqual(["no omitted object is sent", "no gate is skipped"]);
});

test("an object may not return in an older version, unless that was asked for", () => {
  const { referee, broken } = settled();
  referee.wrote("a", "shop/one", copy(1), copy(5));
  referee.wrote("a", "shop/one", undefined, copy(4));
  referee.askedToGoBack("shop");
  referee.wrote("a", "shop/one", copy(4), copy(3));
  expect(broken).toEqual(["no member goes back unasked"]);
});

test("a settled fleet has no shortfall and no excess, and a changed one has", () => {
  const { wishes, survey, changed } = settled();
  const all = () => [
    ...PLACEMENT_NAMES.flatMap((name) => shortfalls(wishes, survey, name)),
    ...excesses(wishes, survey),
  ];
  expect(all()).toEqual([]);
  changed
    .set("shop/one on b", undefined)
    .set("shop/private on b", copy(1))
    .set("roaming/web on a", copy(1, { replicas: 4, team: "roaming" }))
    .set("shop/two on a", copy(1, { team: "nobody" }));
  expect(all()).toEqual([
    "shop/one on b is missing",
    "shop/two on a has the team nobody",
    "shop/private is left on b",
    "roaming/web has 7 replicas in all",
  ]);
});
