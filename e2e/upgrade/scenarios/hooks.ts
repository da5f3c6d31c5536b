import { members } from "../../harness/fleet.ts";
import { appliedBindingOf, deployment, serviceAccount } from "../../harness/objects.ts";
import { asHook, job } from "../../harness/ordering.ts";
import { ready } from "../../harness/steps.ts";
import { arrive, BOTH_MEMBERS, kubectlApply, releasedObject, type Scenario } from "../scenario.ts";
import { type Command, newCommand, releasedCommand } from "../versions.ts";

/** The release applied hooks as ordinary objects. The witness would see one that ran again, or was cleared away. */
export function placedHooks(): Scenario {
  const ns = "placed-hooks";
  const app = releasedObject("Placement", `${ns}/app`, {
    resources: [{ kind: "ConfigMap", name: "chart" }],
    clusters: BOTH_MEMBERS,
  });
  const contents = [
    deployment(ns),
    asHook("pre-install,pre-upgrade", job(ns, "migrate"), { policy: "hook-succeeded" }),
    asHook("post-install", serviceAccount(ns, "seed"), { policy: "hook-succeeded" }),
  ];
  async function pack(command: Command, objects: object[]): Promise<void> {
    const input = objects.map((item) => JSON.stringify(item)).join("\n");
    await kubectlApply(await command(["pack", "chart", "-n", ns], input));
  }
  return {
    name: "a pack whose hooks were placed as ordinary objects",
    namespace: ns,
    async make() {
      await pack(releasedCommand, contents);
      await kubectlApply([app]);
      await arrive(...contents);
    },
    holds: () => ready(app),
    async finish() {
      await pack(newCommand, contents);
      await ready(app);
      for (const site of members) {
        await site.sees(appliedBindingOf(app), { spec: { releases: [{ step: "Done", run: 0 }] } });
        await site.uids(...contents);
      }
    },
  };
}
