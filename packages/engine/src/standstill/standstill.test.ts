import { expect, test } from "vitest";
import { standstillOf, standstillRecheck } from "./standstill.ts";

const NOW = Date.parse("2027-01-01T12:00:00Z");
const suspend = { by: "ana", at: "2027-01-01T11:00:00Z", reason: "INC-7" };
const nightly = { timeZone: "UTC", windows: [{ start: "22:00", end: "02:00" }] };
const daily = { timeZone: "UTC", windows: [{ start: "08:00", end: "18:00" }] };
const [until, past] = ["2027-01-01T12:00:30Z", "2027-01-01T12:00:00Z"];
const placement = (spec) => ({ metadata: { name: "web", namespace: "shop" }, spec });
const member = (spec) => ({ metadata: { name: "eu-1" }, spec });

test.each([
  ["nothing", {}, {}, undefined],
  ["a suspended placement", { suspend }, {}, "Suspended"],
  ["a suspended member", {}, { suspend }, "Suspended"],
  ["an open window", {}, { maintenance: daily }, undefined],
  ["a suspension in an open window", {}, { maintenance: daily, suspend }, "Suspended"],
  ["a closed window", {}, { maintenance: nightly }, "WaitingForWindow"],
  ["an unknown zone", {}, { maintenance: { ...daily, timeZone: "Nowhere" } }, "InvalidWindow"],
  ["all being forced", {}, { maintenance: nightly, forced: [{ until }] }, undefined],
  ["this being forced", {}, { maintenance: nightly, forced: [{ placement: "shop/web", until }] }, undefined],
  [
    "another being forced",
    {},
    { maintenance: nightly, forced: [{ placement: "web", until }] },
    "WaitingForWindow",
  ],
  ["a force that has ended", {}, { maintenance: nightly, forced: [{ until: past }] }, "WaitingForWindow"],
  ["a force on a suspended member", {}, { suspend, forced: [{ until }] }, "Suspended"],
  ["a force on a suspended placement", { suspend }, { forced: [{ until }] }, "Suspended"],
])("with %s", (_name, own, theirs, reason) => {
  expect(standstillOf(placement(own), member(theirs), NOW)?.reason).toBe(reason);
});

test("it says who, when and why, or until when, and what to run", () => {
  expect(standstillOf(placement({ suspend }), member({}), NOW).message).toBe(
    "the placement was suspended by ana at 2027-01-01T11:00:00Z (INC-7); run `fleetward resume web -n shop`",
  );
  expect(standstillOf(undefined, member({ maintenance: nightly }), NOW, "base")).toMatchObject({
    until: Date.parse("2027-01-01T22:00:00Z"),
    message: expect.stringMatching(/closed until 2027-01-01T22:00:00Z.*force eu-1 clusterplacement\/base`$/),
  });
});

test.each([
  [{ suspend }, undefined],
  [{ maintenance: nightly }, NOW + 60_000],
  [{ maintenance: nightly, forced: [{ until: past }, { until }] }, NOW + 30_000],
])("%j is looked at again at %s", (spec, expected) => {
  expect(standstillRecheck(member(spec), NOW)).toBe(expected);
});
