import { fromBeforeBinding } from "@fleetward/engine/removal/review";
import { VirtualClock } from "@fleetward/shared/testing/virtual-clock";
import { expect, test } from "vitest";
import { LiveDelivery } from "./delivery.ts";
import { quietHost } from "./test-host.ts";

const clock = new VirtualClock();
const host = quietHost(clock);

const KEY = "/ConfigMap/shop/settings";
const CREATED = "2026-01-01T00:00:10Z";

/** The stamp under which an object that was selected at `selectedAt` is sent. */
function stampOf(selectedAt) {
  const frames: Buffer[] = [];
  const manifest = { key: KEY, digest: "d", json: "{}" };
  const manifests = Object.assign(new Map([[KEY, manifest]]), {
    lastAddedAt: selectedAt,
    ordered: new Set(),
    listeners: new Set(),
    whenWhole: new Set(),
  });
  const delivery = new LiveDelivery("shop/app", "eu-1", host);
  delivery.boundAt = Date.parse(CREATED);
  delivery.open({ send() {}, wake() {}, sendFrame: (frame) => frames.push(frame) } as never);
  delivery.takeHolding([], false);
  delivery.setTarget({ manifests, isFinished: true, digest: "all", policy: {} } as never);
  delivery.sendNext();
  return JSON.parse(String(frames[0])).stamp;
}

/** What a withdrawal spares, by a hub that was killed before it recorded the delivery. */
function spared(since) {
  const delivery = new LiveDelivery("shop/app", "eu-1", host);
  delivery.memberObjects.replace([{ key: KEY, digest: "d", since }]);
  return fromBeforeBinding(delivery.memberObjects, {
    metadata: { creationTimestamp: CREATED },
    spec: {},
  } as never);
}

test.each([-5000, 5000])(
  "a withdrawal removes what its binding sent, if selected %i ms from its creation",
  (ms) => {
    expect(spared(stampOf(Date.parse(CREATED) + ms))).toEqual([]);
  },
);

test("a withdrawal spares an unrecorded object from before its binding", () => {
  expect(spared(Date.parse(CREATED) - 1)).toEqual([KEY]);
});
