import { createHash } from "node:crypto";
import { inflateRawSync } from "node:zlib";
import { inventoryBatch } from "@fleetward/shared/link/inventory";
import { BatchJoiner } from "@fleetward/shared/link/inventory-frames";
import { expect, test } from "vitest";
import { Backlog } from "./backlog.ts";
import { Uplink, type Answer } from "./uplink.ts";

function configMap(name, value = "") {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: "a" }, data: { value } };
}

function noise(seed, bytes) {
  return createHash("shake128", { outputLength: bytes }).update(seed).digest("base64");
}

async function put(lists, answer: Answer = {}) {
  const { signal } = new AbortController();
  const frames: Buffer[] = [];
  let answered = 0;
  const uplink = new Uplink((frame) => {
    expect(frames.push(frame)).toBe(answered + 1);
    setImmediate(() => {
      answered++;
      uplink.acknowledge(answer);
    });
  }, signal);
  const texts = lists.map((list) => list.map((item) => JSON.stringify(item)));
  const answers = await Promise.all(texts.map((list) => uplink.put("/ConfigMap", list, signal)));
  const batches = frames.map((frame) => inventoryBatch.parse(JSON.parse(inflateRawSync(frame).toString())));
  return { answers, frames, objects: batches.flatMap((batch) => (batch.op === "put" ? batch.objects : [])) };
}

test("objects arrive whole, in small frames, one unanswered frame at a time", async () => {
  const large = Array.from({ length: 40 }, (_, i) => configMap(`large-${i}`, noise(`${i}`, 10_000)));
  const small = Array.from({ length: 2500 }, (_, i) => configMap(`small-${i}`));
  const { frames, objects } = await put([large, small]);
  expect(objects.filter(({ metadata }) => metadata.name.startsWith("large"))).toEqual(large);
  expect(objects.filter(({ metadata }) => metadata.name.startsWith("small"))).toEqual(small);
  expect(Math.max(...frames.map(({ length }) => length))).toBeLessThanOrEqual(64 << 10);
});

test("an object that no frame holds is sent as marked metadata", async () => {
  const fitting = configMap("fits", noise("a", 500_000));
  const { objects } = await put([[configMap("huge", noise("b", 1_200_000)), fitting]]);
  const metadata = { name: "huge", namespace: "a", annotations: { "fleetward.dev/truncated": "true" } };
  expect(objects).toEqual([{ apiVersion: "v1", kind: "ConfigMap", metadata }, fitting]);
});

test.each([
  ["Unavailable", 1],
  ["OverQuota", 3],
] as const)("a hub that answers %s is sent %i of three batches", async (refused, sent) => {
  const many = Array.from({ length: 2500 }, (_, i) => configMap(`small-${i}`));
  const { answers, frames } = await put([many], { refused });
  expect([answers, frames.length]).toEqual([[{ refused }], sent]);
});

test("a huge object goes in small parts, one unanswered at a time, and a feed that stops leaves none out", async () => {
  const [feed, joiner] = [new AbortController(), new BatchJoiner()];
  const [unanswered, batches]: [Buffer[], Uint8Array[]] = [[], []];
  const uplink = new Uplink((frame) => {
    expect([unanswered.push(frame), frame.length <= (64 << 10) + 1]).toEqual([1, true]);
    feed.abort();
    setImmediate(() => {
      batches.push(...unanswered.splice(0).flatMap((part) => joiner.add(part) ?? []));
      uplink.acknowledge({});
    });
  }, new AbortController().signal);
  uplink.inParts = true;
  const huge = configMap("huge", noise("a", 500_000));
  await uplink.put("/ConfigMap", [JSON.stringify(huge)], feed.signal);
  expect(batches.map((batch) => JSON.parse(inflateRawSync(batch).toString()).objects)).toEqual([[huge]]);
});

test("a link that closes ends the wait for its answer", async () => {
  const link = new AbortController();
  const uplink = new Uplink(() => link.abort(), link.signal);
  await expect(uplink.send({ op: "kinds", kinds: [], undecidedGroups: [] }, link.signal)).rejects.toThrow(
    "abort",
  );
});

test("a backlog keeps each object's last change, and is full only while it holds a batch", () => {
  const backlog = new Backlog(JSON.stringify);
  backlog.changed(configMap("kept", "x".repeat(300_000)));
  expect(backlog.isFull).toBe(true);
  backlog.deleted(configMap("kept"));
  backlog.changed(configMap("kept", "new"));
  backlog.changed(configMap("gone"));
  backlog.deleted(configMap("gone"));
  expect(backlog.isFull).toBe(false);
  const { objects, deleted } = backlog.take();
  expect([objects.map((json) => JSON.parse(json)), deleted]).toEqual([
    [configMap("kept", "new")],
    [["a", "gone"]],
  ]);
  expect(backlog.isEmpty).toBe(true);
});
