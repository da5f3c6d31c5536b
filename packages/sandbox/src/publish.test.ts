import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { download, trusting } from "@fleetward/shared/charts/download";
import { ChartRepository } from "./charts/repository.ts";
import { identify } from "./processes/identity.ts";
import { run } from "./processes/run.ts";
import { Sandbox } from "./sandbox.ts";
import { fleetwardProgram } from "./tools/locations.ts";

const EXAMPLE = join(import.meta.dirname, "../../../examples/chart");
const HELLO = join(EXAMPLE, "hello");
const OTHER_REPOSITORY = "https://127.0.0.1:1";
const dir = mkdtempSync(join(tmpdir(), "fleetward-test-"));
/** As a user's, who has installed only the command. */
const PATH = (process.env.PATH ?? "")
  .split(delimiter)
  .filter((folder) => !existsSync(join(folder, "helm")))
  .join(delimiter);

let sandbox: Sandbox;
let url: string;

const command = async (...args: string[]) =>
  (await run(fleetwardProgram(), ["sandbox", ...args, `--dir=${dir}`], { env: { PATH } })).trim();

async function placed(): Promise<unknown> {
  const hub = `--kubeconfig=${sandbox.cluster("hub").kubeconfig}`;
  await run(fleetwardProgram(), ["status", "hello", "--namespace=hello", "--wait", hub]);
  const get = ["get", "configmap", "hello", "--namespace=hello", "--output=jsonpath={.data}"];
  return JSON.parse(await sandbox.cluster("member-1").kubectl(get));
}

beforeAll(async () => {
  await command("up", "--members=1");
  sandbox = Sandbox.open(dir);
  await sandbox.agent("hub").install({ charts: { repositories: [OTHER_REPOSITORY] } });
});

afterAll(async () => {
  await sandbox?.down();
  rmSync(dir, { recursive: true, force: true });
});

test("a published chart reaches a member, with no helm on the user's PATH", async () => {
  url = await command("publish", HELLO);
  const input = readFileSync(join(EXAMPLE, "hello.yaml"), "utf8").replace("https://charts.example.com", url);
  await sandbox.cluster("hub").kubectl(["apply", "--filename=-"], { input });
  expect(await placed()).toEqual({ greeting: "Hello from member-1", version: "1.0.0" });
});

test("the hub keeps the repositories that the user listed", async () => {
  const get = ["get", "deployment", "--namespace=fleetward-system", "--output=jsonpath={..args}"];
  expect(await sandbox.cluster("hub").kubectl(get)).toContain(`"--chart-repository=${OTHER_REPOSITORY}"`);
});

test("another version has the same address, and needs no restart of the hub agent", async () => {
  const { pid } = sandbox.agent("hub").process;
  expect(await command("publish", HELLO, "1.1.0")).toBe(url);
  const patch = '--patch={"spec":{"source":{"version":"1.1.0"}}}';
  await sandbox.cluster("hub").kubectl(["patch", "chart/hello", "--namespace=hello", "--type=merge", patch]);
  expect(await placed()).toMatchObject({ version: "1.1.0" });
  expect(sandbox.agent("hub").process.pid).toBe(pid);
});

test.for([
  { args: [HELLO], message: "hello-1.0.0 is already published" },
  { args: [EXAMPLE], message: "has no Chart.yaml" },
  { args: [HELLO, "next"], message: /semantic version/i },
])("publishing is refused: $message", async ({ args, message }) => {
  await expect(command("publish", ...args)).rejects.toThrow(message);
});

test("the repository serves its index, and not its key", async ({ signal }) => {
  const ca = readFileSync(new ChartRepository(sandbox.layout).caFile, "utf8");
  const get = (path: string) =>
    download(
      new URL(path, url),
      { maxBytes: 10_000 },
      { check: () => undefined, secureContext: trusting(ca), signal },
    );
  expect(String(await get("/index.yaml"))).toContain("hello-1.1.0.tgz");
  for (const path of ["/tls.key", "/..%2ftls.key", "/hello-9.0.0.tgz"])
    await expect(get(path)).rejects.toThrow("status 404");
});

test("the repository ends with the sandbox", async () => {
  const pid = sandbox.layout.daemon("charts").pid!;
  expect(identify(pid)).toBeDefined();
  await command("down");
  expect(identify(pid)).toBeUndefined();
});
