import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    name: "pods",
    include: ["e2e/pods/*.pods.ts"],
    // Each test starts from where the one before it ended.
    bail: 1,
    reporters: ["verbose"],
    testTimeout: 300_000,
    hookTimeout: 600_000,
  },
});
