import { setImmediate as nextTurn } from "node:timers/promises";
import { afterEach, expect, test } from "vitest";
import { giveWay, inSlices, Job, sliceLongWork, type Steps } from "./slices.ts";

afterEach(() => sliceLongWork(Infinity));

function* logging(log: string[], name: string, steps: number): Steps<string> {
  for (let step = 0; step < steps; step++) {
    log.push(name);
    yield;
  }
  return name;
}

function jobOver(backlog: Set<string>) {
  const log: unknown[] = [];
  const job = new Job({
    *work() {
      for (const item of backlog) {
        backlog.delete(item);
        if (item === "bad") throw new Error(item);
        log.push(item);
        yield;
      }
    },
    done: (waited) => log.push({ waited }),
    failed: (error) => log.push(String(error)),
  });
  job.start();
  return { job, log };
}

test("work that fits a slice is done before start returns", () => {
  expect(jobOver(new Set(["a", "b"])).log).toEqual(["a", "b", { waited: false }]);
});

test("a long piece of work lets other events and a short piece of work go ahead", async () => {
  sliceLongWork(0);
  const log: string[] = [];
  const long = inSlices(logging(log, "long", 50));
  await Promise.all([inSlices(logging(log, "short", 2)), nextTurn()]);
  expect(log.length).toBeLessThan(10);
  expect(await long).toBe("long");
});

test("loops that give way take turns", async () => {
  sliceLongWork(0);
  let log = "";
  const loop = async (name) => {
    for (let step = 0; step < 3; step++) {
      await giveWay();
      log += name;
    }
  };
  await Promise.all(["a", "b", "c"].map(loop));
  expect(log).toBe("abcabcabc");
});

test("a job is done once, after all that became due while it ran", async () => {
  sliceLongWork(0);
  const backlog = new Set(["a", "b"]);
  const { job, log } = jobOver(backlog);
  backlog.add("c");
  job.start();
  expect([job.isRunning, ...log]).toEqual([true, "a"]);
  await expect.poll(() => job.isRunning).toBe(false);
  expect(log).toEqual(["a", "b", "c", { waited: true }]);
});

test("a job that is stopped or throws is never done, and others go on", async () => {
  sliceLongWork(0);
  const all = [
    ["a", "b"],
    ["a", "bad", "b"],
    ["a", "b"],
  ].map((items) => jobOver(new Set(items)));
  all[0].job.stop();
  await expect.poll(() => all.some(({ job }) => job.isRunning)).toBe(false);
  expect(all.map(({ log }) => log)).toEqual([["a"], ["a", "Error: bad"], ["a", "b", { waited: true }]]);
});
