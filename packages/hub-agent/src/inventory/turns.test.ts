import { expect, test, vi } from "vitest";
import { Turns } from "./turns.ts";

test("neither a long write nor long reads hold up a quick read", async () => {
  const turns = new Turns();
  let answered = false;
  function* endless() {
    while (!answered) yield;
  }
  function* quick() {
    yield;
    answered = true;
  }
  turns.write(endless());
  for (let i = 0; i < 3; i++) turns.read(endless());
  turns.read(quick());
  await vi.waitFor(() => expect(answered).toBe(true), { timeout: 25_000 });
});
