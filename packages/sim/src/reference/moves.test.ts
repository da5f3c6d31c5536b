import { expect, test } from "vitest";
import { Moves } from "./moves.ts";

const order = (id, cause?, isWithdrawn = false) => ({ id, cause, isWithdrawn });

function start() {
  const broken = [];
  return { broken, moves: new Moves((promise) => broken.push(promise)) };
}

test("only a member whose pods were broken in this round may be left as unhealthy", () => {
  const { moves, broken } = start();
  moves.podsBroke("a");
  moves.ordered("roaming", "a", order("1"), order("1", "Unhealthy"));
  expect(broken).toEqual([]);
  moves.settled();
  moves.ordered("roaming", "a", order("1"), order("1", "Unhealthy"));
  expect(broken).toEqual(["a bad revision moves nothing"]);
});

test("a member stands in twice in vain, and not a third time", () => {
  const { moves, broken } = start();
  moves.podsBroke("a");
  moves.ordered("homing", "a", order("0"), order("0", "Unhealthy"));
  for (const id of ["1", "2"]) {
    moves.ordered("homing", "c", undefined, order(id));
    moves.ordered("homing", "c", order(id), order(id, "CalledOff", true));
  }
  expect(broken).toEqual([]);
  moves.ordered("homing", "c", undefined, order("3"));
  expect(broken).toEqual(["moves do not go round in circles"]);
});

test("work may leave once another member's present copy has been healthy", () => {
  const { moves, broken } = start();
  const leave = () => moves.ordered("homing", "a", order("1", "Return"), order("1", "Return", true));
  for (const member of ["a", "b"]) moves.copyIs(member, "healthy");
  leave();
  expect(broken).toEqual([]);
  moves.copyIs("b", "gone");
  leave();
  expect(broken).toEqual(["work waits for its replacement"]);
});
