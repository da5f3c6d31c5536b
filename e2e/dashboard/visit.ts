import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fleetwardProgram } from "@fleetward/sandbox/tools/locations";
import { chromium, type Browser, type Locator, type Page } from "playwright-core";
import { expect } from "vitest";
import { hub } from "../harness/fleet.ts";
import { test as base } from "../harness/test.ts";

const PATIENCE_MS = 90_000;
const OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"];

export interface Dashboard extends AsyncDisposable {
  url: string;
  signal: (name: NodeJS.Signals) => void;
  /** Interrupts the command, and gives its exit status. */
  stop: () => Promise<number | null>;
}

export async function startDashboard(
  flags: string[] = [],
  kubeconfig = hub.cluster.kubeconfig,
): Promise<Dashboard> {
  const child = spawn(fleetwardProgram(), ["dashboard", `--kubeconfig=${kubeconfig}`, ...flags]);
  const exited = once(child, "close");
  let stderr = "";
  child.stderr.on("data", (text) => (stderr += text));
  const stop = async () => {
    child.kill("SIGINT");
    return (await exited)[0];
  };
  for await (const url of createInterface(child.stdout)) {
    child.stdout.resume();
    const signal = (name: NodeJS.Signals) => void child.kill(name);
    return { url, signal, stop, [Symbol.asyncDispose]: () => stop().then(() => undefined) };
  }
  await exited;
  throw new Error(`fleetward dashboard gave no address: ${stderr}`);
}

type Visit = (flags?: string[], kubeconfig?: string) => Promise<Dashboard>;

/** Every test also fails on a script error, a breach of the page's policy, or a request to anywhere else. */
export const test = base.extend<{ browser: Browser; page: Page; visit: Visit }>({
  browser: [
    // oxlint-disable-next-line no-empty-pattern -- Vitest reads a fixture's needs from this pattern.
    async ({}, use) => {
      const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: OFFLINE });
      await use(browser);
      await browser.close();
    },
    { scope: "worker" },
  ],
  page: async ({ browser }, use) => {
    const page = await browser.newPage({
      viewport: { width: 1280, height: 800 },
      permissions: ["clipboard-read", "clipboard-write"],
    });
    page.setDefaultTimeout(PATIENCE_MS);
    await use(page);
    await page.close();
  },
  visit: async ({ page }, use) => {
    const started: Dashboard[] = [];
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on(
      "console",
      (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()),
    );
    page.on("request", (request) => {
      if (!started.some(({ url }) => request.url().startsWith(new URL("/", url).href)))
        faults.push(`asked for ${request.url()}`);
    });
    await use(async (flags = [], kubeconfig) => {
      const dashboard = await startDashboard(["--port=0", ...flags], kubeconfig);
      started.push(dashboard);
      await page.goto(dashboard.url);
      return dashboard;
    });
    for (const dashboard of started) await dashboard.stop();
    expect(faults).toEqual([]);
  },
});

export async function shows(where: Locator, text: string): Promise<void> {
  await expect
    .poll(async () => (await where.allInnerTexts()).join(" ").replaceAll(/\s+/g, " "))
    .toContain(text);
}

export async function goTo(page: Page, view: string): Promise<void> {
  await page.getByRole("link", { name: view }).press("Enter");
  await page.locator("[aria-current]", { hasText: view }).waitFor();
}

export async function hasFocus(page: Page, label: string): Promise<void> {
  await expect.poll(() => page.evaluate("document.activeElement.ariaLabel")).toBe(label);
}

/** Saves a screenshot, if FLEETWARD_SCREENSHOTS names a folder for them. */
export async function picture(page: Page, name: string): Promise<void> {
  const folder = process.env.FLEETWARD_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
}
