import { expect, test } from "vitest";
import { testRuntime } from "../testing/virtual-clock.ts";
import { paced } from "./paced.ts";
import { pause } from "./wait.ts";

test("a flood of callers shares a few runs, each begun after its callers asked, and outlasts a failure", async () => {
  const { clock } = testRuntime();
  let runs = 0;
  const ask = paced(clock, async () => {
    const began = clock.elapsed();
    await pause(clock, 10);
    if (++runs === 2) throw new Error("once");
    return began;
  });
  const answers = [];
  for (let ms = 0; ms < 500; ms++) {
    const asked = clock.elapsed();
    answers.push(
      ask().then(
        (began) => (began >= asked ? "fresh" : "stale"),
        () => "failed",
      ),
    );
    await clock.advance(1);
  }
  await clock.advance(200);
  expect(new Set(await Promise.all(answers))).toEqual(new Set(["fresh", "failed"]));
  expect(await answers.at(-1)).toBe("fresh");
  expect(runs).toBe(6);
});
