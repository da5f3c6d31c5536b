import { PassThrough } from "node:stream";
import { testRuntime } from "@fleetward/shared/testing/virtual-clock";
import { expect, onTestFinished, test } from "vitest";
import { followMember, MAX_FOLLOWED } from "./follow.ts";

const line = (n) => `2030-01-01T00:00:00.${String(n).padStart(9, "0")}Z line ${n}`;
const RUNNING = { state: { running: {} } };
const CRASHED = { state: { waiting: { reason: "CrashLoopBackOff" } }, lastState: { terminated: {} } };

/** Follows a member whose logs are what `read` gives for each query. */
function following(read) {
  const { clock, signal, stop } = testRuntime();
  onTestFinished(stop);
  const changes = new PassThrough({ objectMode: true });
  const [printed, notices, queries] = [[], [], []];
  const work = {
    member: "eu-1",
    watchPods: () => changes,
    log: (_container, query) => (queries.push(query), read(query)),
  };
  const options = {
    clock,
    isWanted: () => true,
    backlog: { tailLines: "20" },
    print: (_member, _container, lines) => printed.push(...lines),
    notice: (message) => notices.push(message),
    open: { count: 0 },
  };
  void followMember(work, options, signal, () => undefined);
  const show = (status, { name = "web", created = "2020-01-01T00:00:00Z" } = {}) => {
    const metadata = { name, uid: name, creationTimestamp: created };
    const containerStatuses = [{ name: "main", ...status }];
    changes.write({
      type: "CHANGED",
      pods: [{ metadata, spec: { containers: [{ name: "main" }] }, status: { containerStatuses } }],
    });
    return clock.settle();
  };
  return { clock, show, printed, notices, queries };
}

test("a log that breaks off is resumed with no line lost or repeated", async () => {
  let written = 1;
  const { clock, show, printed, queries } = following(async function* () {
    yield Array.from({ length: Math.min(++written, 3) }, (_, n) => line(n));
    throw new Error("reset");
  });
  await show(RUNNING);
  await clock.advance(60_000);
  expect(printed).toEqual(["line 0", "line 1", "line 2"]);
  expect(queries.slice(0, 2)).toMatchObject([{ tailLines: "20" }, { sinceTime: "2030-01-01T00:00:00Z" }]);
});

test("a crashed container is read once for each run, also one that was never seen running", async () => {
  let run = 0;
  const { clock, show, printed, queries } = following(({ previous }) => [[line(previous ? run - 1 : run)]]);
  for (run of [0, 1, 3]) {
    await show({ ...CRASHED, restartCount: run });
    await clock.advance(60_000);
  }
  expect(printed).toEqual(["line 0", "line 1", "line 2", "line 3"]);
  expect(queries).toHaveLength(4);
});

test("a log that had nothing to show is resumed from when it was opened, not from its tail", async () => {
  const { clock, show, queries } = following(() => [[]]);
  await show(RUNNING);
  await clock.advance(2000);
  expect(queries.slice(0, 2)).toMatchObject([
    { tailLines: "20" },
    { sinceSeconds: expect.stringMatching(/^[123]$/) },
  ]);
  expect(queries[1]).not.toHaveProperty("tailLines");
});

test("a new pod is read from its first line, once it has started", async () => {
  const { show, notices, queries } = following(() => []);
  const pod = { created: "2030-01-01T00:00:05Z" };
  await show({ state: { waiting: { reason: "ImagePullBackOff" } } }, pod);
  expect([notices, queries]).toEqual([["eu-1/web/main has no log yet: ImagePullBackOff"], []]);
  await show(RUNNING, pod);
  expect(queries).toEqual([{ follow: "true", timestamps: "true" }]);
});

test("containers past the limit wait, and the user is told", async () => {
  const { show, notices, queries } = following(() => new PassThrough());
  for (let n = 0; n <= MAX_FOLLOWED; n++) await show(RUNNING, { name: `web-${n}` });
  expect([queries.length, notices]).toEqual([
    MAX_FOLLOWED,
    [expect.stringContaining("choose with --member")],
  ]);
});
