import * as fc from "fast-check";
import { expect, test } from "vitest";
import { apportion, sumOf } from "./modes.ts";
import { nextSteps, shiftOf, withoutShift, type MemberReplicas } from "./shift.ts";

/** `4>2` runs 4 and is to have 2. `?` marks an unproven rise, `x` a member that leaves, and `!` a fall that has begun. */
function countsOf(text: string): MemberReplicas[] {
  return text.split(" ").map((word, i) => {
    const [runs = 0, wanted = 0] = word.match(/\d+/g)!.map(Number);
    const [leaving, unproven, begun] = ["x", "?", "!"].map((mark) => word.includes(mark));
    return { member: "abc"[i], runs, wanted, keeps: begun ? wanted : runs, leaving, unproven };
  });
}

test.each([
  ["a share rises first", "4>2 2>4", "4>2 4?"],
  ["the other waits while that is unproven", "4>2! 4>4?", "4>2 4?"],
  ["and falls once it is healthy", "4>2! 4>4", "2 4"],
  ["scaling up waits for nothing", "1>2 1>2", "2 2"],
  ["nor does scaling down", "2>1 2>1", "1 1"],
  ["a rise for a member that leaves is marked", "2>0x 2>4", "4?"],
  ["a move that is undone ends at once", "4>4 2>0?", "4 0"],
  ["a stuck move does not stop scaling down", "8>1! 4>1?", "2>1 1?"],
  ["scaling to zero ends a move", "4>0! 2>0?", "0 0"],
])("%s", (_name, counts, expected) => {
  const steps = [...nextSteps(countsOf(counts)).values()].map(
    ({ replicas, fallsTo, rose }) =>
      `${replicas}${fallsTo === undefined ? "" : `>${fallsTo}`}${rose ? "?" : ""}`,
  );
  expect(steps.join(" ")).toBe(expected);
});

const [LOST, HELD, FREE] = [{ isLost: true }, { isHeldStill: true }, { mayCover: true }];

test.each([
  [
    "a free member covers for a held one",
    "4>0x 4>6 4>6",
    [LOST, HELD, FREE],
    [
      { replicas: 6, rose: true },
      { replicas: 8, fallsTo: 6 },
    ],
  ],
  [
    "and goes on doing so",
    "4>0x 6>6? 8>6!",
    [LOST, HELD, FREE],
    [
      { replicas: 6, rose: true },
      { replicas: 8, fallsTo: 6 },
    ],
  ],
  [
    "but not while the replicas still serve",
    "4>0x 4>6 4>6",
    [{}, HELD, FREE],
    [
      { replicas: 6, rose: true },
      { replicas: 6, rose: true },
    ],
  ],
  [
    "a held member's rise is unproven, even if none falls",
    "3>5 3>5",
    [HELD, FREE],
    [{ replicas: 5, rose: true }, { replicas: 5 }],
  ],
])("%s", (_name, text, standing, expected) => {
  const counts = countsOf(text).map((count, i) => ({ ...count, ...standing[i] }));
  expect([...nextSteps(counts).values()]).toEqual(expected);
});

test.each([
  ["4>2 0>2", { from: ["a"], to: ["b"] }],
  ["4>0x 1>5", { from: ["a"], to: ["b"] }],
  ["4>0x! 1>5", undefined],
  ["4>2! 2>2", undefined],
  ["1>2 1>2", undefined],
  ["2>1 2>1", undefined],
])("the shares %s begin the move %j", (counts, move) => {
  expect(shiftOf(countsOf(counts))).toEqual(move);
});

const anyStakes = fc
  .array(fc.tuple(fc.nat(9), fc.nat(9)), { minLength: 1, maxLength: 3 })
  .map((pairs) => countsOf(pairs.map((pair) => pair.join(">")).join(" ")));

test("a held move follows the total, and shifts nothing", async () => {
  const holds = (counts: MemberReplicas[]) => {
    const held = withoutShift(counts);
    expect(shiftOf(held)).toBeUndefined();
    expect(sumOf(held, ({ wanted }) => wanted)).toBe(sumOf(counts, ({ wanted }) => wanted));
  };
  await fc.assert(fc.property(anyStakes, holds), { seed: 5 });
});

test("as many replicas as are wanted go on running, if that many ran", async () => {
  const holds = (counts: MemberReplicas[]) => {
    const steps = nextSteps(counts);
    const surviving = sumOf(counts, ({ member, runs }) => Math.min(runs, steps.get(member)!.replicas));
    const [ran, wanted] = [sumOf(counts, (count) => count.runs), sumOf(counts, (count) => count.wanted)];
    expect(surviving).toBeGreaterThanOrEqual(Math.min(ran, wanted));
  };
  await fc.assert(fc.property(anyStakes, holds), { seed: 5 });
});

test.each(["a", "b", "c"])("an odd replica stays on %s, which has it", (holder) => {
  const claimants = ["a", "b", "c"].map((member) => ({ member, weight: 1 }));
  expect(apportion(4, claimants, new Map([[holder, 2]])).get(holder)).toBe(2);
});
