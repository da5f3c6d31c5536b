import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    name: "dashboard",
    include: ["e2e/dashboard/*.browser.ts"],
    globalSetup: ["e2e/harness/global-setup.ts"],
    // The page shows the whole hub, so the tests take turns on one fleet.
    maxWorkers: 1,
    isolate: false,
    reporters: ["verbose"],
    expect: { poll: { timeout: 90_000, interval: 100 } },
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
