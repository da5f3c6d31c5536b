import { VirtualClock } from "@fleetward/shared/testing/virtual-clock";
import { expect, test } from "vitest";
import { windowState } from "./windows.ts";

/** Reads `Sat,Sun 22:00-02:00`, or the times alone. */
function windowsOf(timeZone, ...texts) {
  const windows = texts.map((text) => {
    const [times, days] = text.split(" ").reverse();
    const [start, end] = times.split("-");
    return { days: days?.split(","), start, end };
  });
  return { timeZone, windows };
}

function stateAt(maintenance, time) {
  const { isOpen, until } = windowState(maintenance, Date.parse(`${time}Z`));
  return `${isOpen ? "open" : "closed"} ${until ? new Date(until).toISOString().slice(0, 16) : "for good"}`;
}

// Berlin's clocks skip 02:00 to 03:00 on 2027-03-28, and show that hour twice on 2027-10-31. Both are Sundays.
test.each([
  ["before it", "UTC", ["Sat 22:00-02:00"], "2027-01-02T21:59", "closed 2027-01-02T22:00"],
  ["at its start", "UTC", ["Sat 22:00-02:00"], "2027-01-02T22:00", "open 2027-01-03T02:00"],
  ["past midnight", "UTC", ["Sat 22:00-02:00"], "2027-01-03T01:59", "open 2027-01-03T02:00"],
  ["at its end", "UTC", ["Sat 22:00-02:00"], "2027-01-03T02:00", "closed 2027-01-09T22:00"],
  [
    "on the zone's day",
    "Pacific/Kiritimati",
    ["Mon 01:00-02:00"],
    "2027-01-03T00:00",
    "closed 2027-01-03T11:00",
  ],
  ["west of UTC", "America/St_Johns", ["Fri 23:00-24:00"], "2027-01-02T03:00", "open 2027-01-02T03:30"],
  [
    "that touch",
    "UTC",
    ["Sat,Sun 00:00-24:00", "Mon 00:00-06:00"],
    "2027-01-02T12:00",
    "open 2027-01-04T06:00",
  ],
  ["inside another", "UTC", ["01:00-09:00", "02:00-03:00"], "2027-01-02T02:30", "open 2027-01-02T09:00"],
  ["that never close", "Europe/Berlin", ["00:00-24:00"], "2027-03-27T12:00", "open for good"],
  ["on a short night", "Europe/Berlin", ["22:00-06:00"], "2027-03-27T21:00", "open 2027-03-28T04:00"],
  ["on a long night", "Europe/Berlin", ["22:00-06:00"], "2027-10-30T20:00", "open 2027-10-31T05:00"],
  ["with a skipped start", "Europe/Berlin", ["02:30-04:00"], "2027-03-28T00:00", "closed 2027-03-28T01:00"],
  ["with a skipped end", "Europe/Berlin", ["01:00-02:30"], "2027-03-28T00:30", "open 2027-03-28T01:00"],
  ["skipped whole", "Europe/Berlin", ["Sun 02:00-03:00"], "2027-03-21T02:00", "closed 2027-04-04T00:00"],
  ["in a repeated hour", "Europe/Berlin", ["02:00-02:30"], "2027-10-31T00:15", "open 2027-10-31T00:30"],
  ["only once in it", "Europe/Berlin", ["02:00-02:30"], "2027-10-31T01:15", "closed 2027-11-01T01:00"],
  [
    "with a skipped midnight",
    "America/Havana",
    ["Sun 00:00-02:00"],
    "2027-03-14T04:00",
    "closed 2027-03-14T05:00",
  ],
])("windows %s", (_name, zone, texts, time, expected) => {
  expect(stateAt(windowsOf(zone, ...texts), time)).toBe(expected);
});

test.each([
  [windowsOf("Mars/Olympus", "00:00-24:00"), "no time zone Mars/Olympus"],
  [windowsOf("UTC", "00:00-24:00", "25:00-26:00"), "not valid"],
  [windowsOf("UTC", "Caturday 00:00-24:00"), "not valid"],
  [windowsOf("UTC", "03:00-03:00"), "not valid"],
  [windowsOf("UTC"), "not valid"],
])("windows that cannot be read are closed: %j", (maintenance, words) => {
  expect(windowState(maintenance, 0)).toMatchObject({
    isOpen: false,
    isInvalid: true,
    words: expect.stringContaining(words),
  });
});

test("the time is given in UTC and in the zone", () => {
  const { words } = windowState(windowsOf("Asia/Tokyo", "Sun 03:00-05:00"), Date.parse("2027-01-01T00:00Z"));
  expect(words).toBe("closed until 2027-01-02T18:00:00Z (Sun 03:00 Asia/Tokyo)");
});

test("a window is open just when the zone's clocks are inside it, however the time jumps", () => {
  const dice = new VirtualClock({ seed: 5 });
  for (const timeZone of ["Europe/Berlin", "Australia/Lord_Howe", "America/Los_Angeles", "Asia/Kathmandu"]) {
    const maintenance = windowsOf(timeZone, "Sat 21:30-24:00", "Sun 00:00-05:15");
    const shown = new Intl.DateTimeFormat("en-GB", {
      timeZone,
      weekday: "short",
      hour: "2-digit",
      minute: "2-digit",
    });
    const isInside = (time) => {
      const text = shown.format(time).replace(",", "");
      return (text >= "Sat 21:30" && text <= "Sat 23:59") || (text >= "Sun 00:00" && text < "Sun 05:15");
    };
    for (let turn = 0; turn < 300; turn++) {
      const now = Date.UTC(2027, 0, 1) + Math.floor(dice.random() * 365 * 86_400_000);
      const { isOpen, until } = windowState(maintenance, now);
      expect([isOpen, isInside(until - 1), isInside(until)]).toEqual([isInside(now), isOpen, !isOpen]);
    }
  }
});
