import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { run } from "../processes/run.ts";
import { ensureTools } from "../tools/install.ts";
import { chartFolder } from "../tools/locations.ts";
import { KUBERNETES_VERSION } from "../tools/pins.ts";
import { deploymentSchema } from "./container.ts";

const { helm } = await ensureTools();

async function agentArgs(chart: "hub" | "member", values: object, kubernetes = KUBERNETES_VERSION) {
  const args = ["template", chartFolder(chart), `--kube-version=${kubernetes}`, "--values=-"];
  const objects = parseAllDocuments(await run(helm, args, { input: JSON.stringify(values) })).map((d) =>
    d.toJS(),
  );
  const deployment = deploymentSchema.parse(objects.find((object) => object?.kind === "Deployment"));
  return deployment.spec.template.spec.containers[0].args;
}

test.each([
  ["member", { token: "t" }, "name is required"],
  ["member", { name: "Eu_1", token: "t" }, "/name"],
  ["member", { name: "eu" }, "a join token is required"],
  ["member", { name: "eu", token: "t", existingSecret: "s" }, "give only one"],
  ["hub", { addresses: ["hub.example"] }, "/addresses/0"],
  ["hub", { adresses: [] }, "adresses"],
  ["hub", { logLevel: "loud" }, "/logLevel"],
] as const)("the %s chart refuses %j", async (chart, values, message) => {
  await expect(agentArgs(chart, values)).rejects.toThrow(message);
});

test("the charts take a vendor's 1.30 and refuse 1.29", async () => {
  expect(await agentArgs("hub", {}, "1.30.4-eks-a737599")).toContain("run");
  await expect(agentArgs("hub", {}, "1.29.9")).rejects.toThrow("kubeVersion");
});

test("the token reaches the member as a Secret's name, never as an argument", async () => {
  const given = await agentArgs("member", { name: "eu", token: "hush" });
  expect(given).toContain("--token-secret=fleetward-member-token");
  expect(given.join()).not.toContain("hush");
  expect(await agentArgs("member", { name: "eu", existingSecret: "mine" })).toContain("--token-secret=mine");
});

test("an empty list of exemptions is passed on, so that the agent does not use its defaults", async () => {
  const args = await agentArgs("hub", { guard: { exempt: { users: [], groups: ["a: b"] } } });
  expect(args.filter((arg) => arg.startsWith("--exempt"))).toEqual(["--exempt-user=", "--exempt-group=a: b"]);
});
