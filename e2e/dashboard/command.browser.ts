import { expect } from "vitest";
import { hub } from "../harness/fleet.ts";
import { shows, test } from "./visit.ts";

test("the command opens the view of an address from another run", async ({ page, visit }) => {
  await visit(["http://127.0.0.1:1/#members?filter=ber-2"]);
  await expect.poll(() => page.locator("main tbody th").allInnerTexts()).toEqual(["member-2"]);
  expect(await hub.tryCli("dashboard", "members")).toMatchObject({
    stdout: "",
    stderr: expect.stringContaining("It has no view after a #"),
  });
});

test("nothing is shown as well while the command is suspended", async ({ page, visit }) => {
  const dashboard = await visit(["#members"]);
  const main = page.getByRole("main");
  await shows(main, "member-1 Ready");
  dashboard.signal("SIGSTOP");
  try {
    await shows(main, "member-1 Unknown");
    await shows(page.getByRole("banner"), "Out of date");
  } finally {
    dashboard.signal("SIGCONT");
  }
  await shows(main, "member-1 Ready");
});
