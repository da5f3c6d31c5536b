import { DEFAULT_EXEMPTIONS } from "@fleetward/shared/guard/policy";
import { describe, expect, test } from "vitest";
import { candidateKeys } from "./cluster/placements.ts";
import { exemptionsOf } from "./flags/agent.ts";
import { createProgram } from "./program.ts";
import { reportFailure } from "./terminal/failure.ts";

function* tree(command) {
  yield command;
  for (const child of command.commands) yield* tree(child);
}

/** Parses a command line without acting on it. */
async function read(line) {
  const program = createProgram();
  const seen = { stderr: "", status: 0, flags: undefined };
  for (const command of tree(program)) {
    command.configureOutput({ writeErr: (text) => (seen.stderr += text) });
    if (command.commands.length === 0) command.action(() => void (seen.flags = command.optsWithGlobals()));
  }
  await program
    .parseAsync(line.split(" "), { from: "user" })
    .catch((error) => (seen.status = reportFailure(error)));
  return seen;
}

describe("the command line", () => {
  test.each([
    ["-n a --context c token list", { namespace: "a", context: "c" }],
    ["token list -n a --kubeconfig=k -o json", { namespace: "a", kubeconfig: "k", output: "json" }],
    ["token create --name eu-1", { name: "eu-1", ttl: 86_400_000, uses: 1 }],
    ["token create --name *-eu-? --label a=1 --label x.io/b=", { label: { a: "1", "x.io/b": "" } }],
    [
      "hub run --listen=:1 --listen=:2 --address a --address b:1",
      { listen: ":2", address: ["a:443", "b:1"] },
    ],
    [
      "member run --name a --namespace b --no-install-crds",
      { name: "a", namespace: "b", installCrds: false },
    ],
    ["rollout status a", { watch: true }],
    ["rollout status --watch=false a", { watch: false }],
    ["status --timeout 0", { wait: true, timeout: 0 }],
  ])("reads %s", async (line, flags) => {
    expect(await read(line)).toMatchObject({ status: 0, flags });
  });

  test.each([
    ["tokn", /Did you mean token/],
    ["token create", /required option '--name/],
    ["token create --name=", /member's name/],
    ["token create --name eu-1,eu-2", /member's name/],
    ["token create --name EU-*", /lower-case/],
    ["token create --name *-", /no dash at either end/],
    ["token create --ttl 0s", /from 1s to 365d/],
    ["token create --ttl 366d", /from 1s to 365d/],
    ["token create --uses 1e3", /whole number/],
    ["token create --label env", /key=value/],
    ["token create --label a=1,b=2", /Repeat --label/],
    ["token create --label a=1 --label a=2", /give it once/],
    ["token create --address http://hub", /HOST:PORT/],
    ["member leave --context=", /Give a value/],
    ["member remove ..", /lower-case/],
    ["member remove a b", /too many arguments/],
    ["member drain a --timeout soon", /from 0s to 365d/],
    ["member cordon A", /lower-case/],
    ["explain a/b", /names no placement/],
    ["rebalance ..", /names no placement/],
    ["member run", /--name/],
    ["hub run --listen :65536", /65535/],
    ["status -n a/b", /namespace's name/],
    ["status -o wide", /json, yaml/],
    ["pack a.part-1", /pack's name/],
    ["pack a --filename=", /Give a value/],
    ["rollout status a --watch=no", /--watch=false/],
    ["rollout undo a --to-revision 0", /whole number/],
    ["rollout pause shop/app", /names no placement/],
    ["crds both", /hub, member/],
  ])("refuses %s with one line and status 2", async (line, message) => {
    const { status, stderr } = await read(line);
    expect([status, ...stderr.split("\n")]).toEqual([2, expect.stringMatching(message), ""]);
  });

  test.each([
    ["hub run", DEFAULT_EXEMPTIONS],
    ["hub run --exempt-user a --exempt-user b*", { ...DEFAULT_EXEMPTIONS, users: ["a", "b*"] }],
    ["hub run --exempt-group=", { ...DEFAULT_EXEMPTIONS, groups: [] }],
  ])("takes the exemptions of %s", async (line, exemptions) => {
    expect(exemptionsOf((await read(line)).flags)).toEqual(exemptions);
  });
});

test.each([
  ["app", ["shop/app", "app"]],
  ["placement/app", ["shop/app"]],
  ["placement.fleetward.dev/a.b", ["shop/a.b"]],
  ["ClusterPlacement/app", ["app"]],
  ["cpl/app", ["app"]],
  ...["", "..", "shop/app", "/app", "placement/", "placement/a/b", "a,b=c"].map((text) => [text, []]),
])("in the namespace shop, the name %j may mean %j", (text, keys) => {
  expect(candidateKeys(text, "shop")).toEqual(keys);
});
