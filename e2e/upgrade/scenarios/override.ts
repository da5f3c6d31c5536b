import { expect } from "vitest";
import { hub, member1, member2, members, spare, type Site } from "../../harness/fleet.ts";
import { configMap, deployment, memberCluster, secret } from "../../harness/objects.ts";
import { ready } from "../../harness/steps.ts";
import { eventually } from "../../harness/waiting.ts";
import { arrive, kubectlApply, releasedObject, type Scenario } from "../scenario.ts";

const JOINING_MS = 180_000;

export function override(): Scenario {
  const ns = "override";
  const web = deployment(ns);
  const omitted = (value: string) => secret(ns, "only-for-member-1", { value });
  const app = releasedObject("Placement", `${ns}/app`, {
    resources: [{ kind: "ConfigMap" }, { kind: "Secret" }, { kind: "Deployment" }],
    clusters: { names: ["*"] },
  });
  const local = releasedObject("Override", `${ns}/local`, {
    placement: "app",
    entries: [
      {
        target: { kind: "Deployment", name: "web" },
        patches: [{ op: "add", path: "/spec/template/metadata/labels/site", value: "{{cluster.name}}" }],
      },
      { clusters: { names: ["*"], exclude: ["member-1"] }, target: { kind: "Secret" }, omit: true },
    ],
  });
  const isPatchedOn = (site: Site) =>
    site.sees(web, { spec: { template: { metadata: { labels: { site: site.name } } } } });
  // The audit log also shows an object that was there for only a moment.
  const secretWrites = ({ cluster }: Site) =>
    cluster.agentWrites().filter(({ uri }) => uri.includes(`/namespaces/${ns}/secrets`));

  const holds = async () => {
    await ready(app);
    await hub.seesCondition(local, "Ready");
    for (const site of members) await isPatchedOn(site);
    expect(secretWrites(member1)).not.toEqual([]);
    for (const site of [member2, spare])
      expect(secretWrites(site), `writes of the omitted Secret on ${site.name}`).toEqual([]);
  };
  return {
    name: "an Override that patches and omits",
    namespace: ns,
    async make() {
      await kubectlApply([local, web, omitted("released")]);
      // The release has no way to make a placement wait for its Override, so let the hub see that first.
      await hub.seesCondition(local, "Ready", { reason: "MatchesNothing" });
      await kubectlApply([app]);
    },
    holds,
    async edit(value) {
      const settings = configMap(ns, "settings", { value });
      await kubectlApply([omitted(value), settings]);
      await member1.sees(omitted(value), { data: omitted(value).data });
      await arrive(settings);
    },
    async finish() {
      // The scenario of the unused token makes this cluster a member.
      await eventually(() => hub.get(memberCluster(spare.name)), JOINING_MS);
      await isPatchedOn(spare);
      await holds();
    },
  };
}
