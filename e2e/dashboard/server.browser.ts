import { once } from "node:events";
import { request, type IncomingMessage, type RequestOptions } from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { hub, member1 } from "../harness/fleet.ts";
import { startDashboard, type Dashboard } from "./visit.ts";

let dashboard: Dashboard;
beforeAll(async () => void (dashboard = await startDashboard()));
afterAll(() => dashboard.stop());

async function ask(path: string, options: RequestOptions = {}): Promise<IncomingMessage> {
  const [response] = await once(
    request(new URL(path, dashboard.url), { ...options, agent: false }).end(),
    "response",
  );
  return response.destroy();
}

const DATA = ["events", "kinds", "search?kind=pods", "object?kind=nodes&member=member-1&name=a"];
const PATHS = ["", "dashboard.js", ...DATA];

test("the page is on loopback, under a policy that allows only its own files", async () => {
  expect(dashboard.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[-\w]{32}\/$/);
  const { statusCode, headers } = await ask("");
  expect(statusCode).toBe(200);
  expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(headers["content-security-policy"]).not.toContain("unsafe");
  expect(headers["referrer-policy"]).toBe("no-referrer");
});

test("only the page's own files are served without this run's token", async () => {
  await using other = await startDashboard();
  for (const path of PATHS)
    expect((await ask(`/${path}`)).statusCode, path).toBe(DATA.includes(path) ? 403 : 200);
  for (const prefix of ["/x/", new URL(other.url).pathname])
    for (const path of PATHS) expect((await ask(prefix + path)).statusCode, prefix + path).toBe(403);
  expect(await other.stop()).toBe(0);
});

test("nothing is served under another Host, even with the token", async () => {
  for (const host of ["other.example", "localhost.example", "127.0.0.1.example:80"])
    for (const path of PATHS) expect((await ask(path, { headers: { host } })).statusCode, host).toBe(403);
  expect((await ask("", { headers: { host: "localhost:8080" } })).statusCode).toBe(200);
});

test("only GET is allowed, and only the page's own files", async () => {
  for (const method of ["POST", "PUT", "PATCH", "DELETE", "OPTIONS"])
    expect((await ask("search", { method })).statusCode, method).toBe(405);
  expect((await ask("fleetward.mjs")).statusCode).toBe(404);
  expect((await ask("search")).statusCode).toBe(400);
});

test("a port that is taken, and a cluster that is no hub, each get one line", async () => {
  expect(await hub.tryCli("dashboard", "--port", new URL(dashboard.url).port)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error: cannot listen on port .*--port\n$/),
  });
  expect(await member1.tryCli("dashboard")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error: .* is not a Fleetward hub.*\n$/),
  });
});
