import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    name: "upgrade",
    include: ["e2e/upgrade/*.upgrade.ts"],
    globalSetup: ["e2e/upgrade/global-setup.ts"],
    // Each step builds on the one before.
    bail: 1,
    maxWorkers: 1,
    maxConcurrency: 16,
    reporters: ["verbose"],
    testTimeout: 300_000,
  },
});
