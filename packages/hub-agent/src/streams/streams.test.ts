import { PassThrough } from "node:stream";
import { RATES } from "@fleetward/shared/streams/pace";
import { parseMemberRequest } from "@fleetward/shared/streams/request";
import { testRuntime } from "@fleetward/shared/testing/virtual-clock";
import { expect, test } from "vitest";
import { WritableLinks } from "../tables/links.ts";
import { authorize, Denied, keepChecking } from "./rights.ts";
import { Switchboard } from "./switchboard.ts";

function linked() {
  const runtime = testRuntime();
  const links = new WritableLinks(runtime.log);
  const switchboard = new Switchboard(runtime, links);
  const asked = [];
  const link = { member: "eu-1", send: (message) => asked.push(message) };
  links.set("eu-1", link);
  links.received(link, { type: "hello", features: ["streams"], placements: [] });
  const ending = new AbortController();
  return {
    ...runtime,
    links,
    switchboard,
    ending,
    opening: switchboard.open("eu-1", ending),
    id: asked[0].id,
  };
}

test("only the member that was asked can dial a stream, and only once", async () => {
  const { switchboard, opening, id } = linked();
  const [other, own, again] = [new PassThrough(), new PassThrough(), new PassThrough()];
  switchboard.connect("eu-2", id, other);
  switchboard.connect("eu-1", id, own);
  switchboard.connect("eu-1", id, again);
  expect((await opening).connection).toBe(own);
  expect([other, own, again].map(({ destroyed }) => destroyed)).toEqual([true, false, true]);
});

test("a member that never dials is given up on", async () => {
  const { clock, opening } = linked();
  await Promise.all([expect(opening).rejects.toThrow("did not dial the hub back"), clock.advance(15_000)]);
});

test("a stream ends with its link, whatever the member does", async () => {
  const { switchboard, links, opening, id } = linked();
  switchboard.connect(
    "eu-1",
    id,
    new PassThrough().on("error", () => undefined),
  );
  const { connection } = await opening;
  links.set("eu-1", undefined);
  expect(connection.destroyed).toBe(true);
});

test("a member's streams share its rate evenly", async () => {
  const { switchboard, clock, opening, id } = linked();
  switchboard.connect("eu-1", id, new PassThrough());
  const { brake } = await opening;
  const chunk = Buffer.alloc(64 << 10);
  const passed = [0, 0];
  for (const index of [0, 1]) {
    void (async () => {
      for await (const { length } of brake(Array(1000).fill(chunk))) passed[index] += length;
    })();
  }
  await clock.advance(4000);
  for (const bytes of passed) expect(bytes / (2 * RATES.member)).toBeCloseTo(1, 1);
});

test.for([
  ["GET", "/api/v1/namespaces/shop/pods?watch=true", false, ["watch pods", "get pods"]],
  [
    "GET",
    "/apis/apps/v1/namespaces/shop/deployments",
    false,
    ["list deployments.apps", "get deployments.apps"],
  ],
  ["GET", "/api/v1/namespaces/shop/pods/web/log", false, ["get pods log"]],
  ["GET", "/api/v1/namespaces/shop/pods/web/exec", true, ["create pods exec"]],
] as const)("%s %s needs its rights on the member", async ([method, url, isUpgrade, rights]) => {
  const asked = [];
  const allows = async (_user, attributes) => asked.push(attributes) > 0;
  await authorize({ allows }, { username: "ann" }, "eu-1", parseMemberRequest(method, url, isUpgrade));
  expect(
    asked.map(({ verb, resource, subresource = "" }) => `${verb} ${resource} ${subresource}`.trim()),
  ).toEqual(rights);
  for (const one of asked) expect(one).toMatchObject({ name: "eu-1", namespace: "shop" });
});

test.for([
  ["a denial", () => Promise.reject(new Denied(403, "no")), 0, 2000],
  ["failing reviews", () => Promise.reject(new Error("down")), 28_000, 34_000],
  ["reviews that hang", () => new Promise<void>(() => undefined), 28_000, 34_000],
] as const)("a stream ends after %s", async ([, failure, lasts, endsBy]) => {
  const { clock } = testRuntime();
  const ending = new AbortController();
  let check = () => Promise.resolve();
  keepChecking(clock, () => check(), ending);
  await clock.advance(120_000);
  check = failure;
  await clock.advance(lasts);
  expect(ending.signal.aborted).toBe(false);
  await clock.advance(endsBy - lasts);
  expect(ending.signal.aborted).toBe(true);
});
