import { expect, test } from "vitest";
import { Standstills } from "./standstills.ts";

const put = (digest) => ({ type: "put", placement: "shop", objects: [{ id: "one", digest }] });
const remove = { type: "remove", placement: "shop", objects: [{ id: "one" }] };
const withdraw = { type: "withdraw", placement: "shop", objects: [] };

test.each([
  ["a new version", "suspend shop", "a", put("2"), 0, 1],
  ["the version that it had", "suspend shop", "a", put("1"), 0, 0],
  ["a version that only another member had", "suspend shop", "b", put("1"), 0, 1],
  ["a removal", "suspend a", "a", remove, 0, 1],
  ["a removal elsewhere", "suspend b", "a", remove, 0, 0],
  ["a withdrawal", "window a", "a", withdraw, 0, 1],
  ["a withdrawal of nothing", "window b", "b", withdraw, 0, 0],
  ["a withdrawal once the window is open", "window a", "a", withdraw, 60_000, 0],
])("sending %s, under %s", (_name, what, member, message, now, breaches) => {
  const broken = [];
  const standstills = new Standstills((promise) => broken.push(promise));
  standstills.sent("a", put("1"), 0, true);
  standstills.confirmed(what, what.startsWith("window") ? 60_000 : undefined);
  standstills.sent(member, message, now, true);
  expect(broken).toHaveLength(breaches);
});
