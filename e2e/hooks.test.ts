import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readManifests } from "@fleetward/shared/manifests/read";
import { dump } from "js-yaml";
import { describe, expect } from "vitest";
import { fleetward, hub, member1, scratchFile } from "./harness/fleet.ts";
import { deployment, envelopeOf, serviceAccount } from "./harness/objects.ts";
import { asHook, chartPlacement, job, recordJournal } from "./harness/ordering.ts";
import { statusSays } from "./harness/reports.ts";
import { place, ready } from "./harness/steps.ts";
import { test } from "./harness/test.ts";
import { eventually } from "./harness/waiting.ts";

const runsImage = (image: string) => ({ spec: { template: { spec: { containers: [{ image }] } } } });

function writeChart(...objects: object[]): string {
  const folder = scratchFile("chart");
  mkdirSync(join(folder, "templates"), { recursive: true });
  writeFileSync(join(folder, "Chart.yaml"), dump({ apiVersion: "v2", name: "shop", version: "1.0.0" }));
  writeFileSync(join(folder, "templates", "all.yaml"), objects.map((item) => dump(item)).join("---\n"));
  return folder;
}

describe.concurrent("hooks", () => {
  test("do not run when Helm's release is taken over, and do at its next upgrade", async ({ ns }) => {
    const migrate = asHook("pre-install,pre-upgrade", job(ns, "migrate"));
    const account = asHook("pre-install,pre-upgrade", serviceAccount(ns, "migrate"), { weight: -1 });
    const folder = writeChart(deployment(ns, "web", "shop:{{ .Values.tag }}"), migrate, account);
    const flags = (tag: number) => ["shop", folder, `--namespace=${ns}`, `--set=tag=${tag}`];
    async function pack(tag: number): Promise<void> {
      const input = await member1.cluster.helm(["template", ...flags(tag)], {});
      const { stdout } = await fleetward(["pack", "chart", "-n", ns], { input });
      await hub.apply(...readManifests(Buffer.from(stdout), "the pack"));
    }
    await member1.cluster.helm(["install", ...flags(1), "--create-namespace", "--wait"], {});
    const { spec } = await member1.get(deployment(ns));
    const journal = recordJournal(ns);
    await pack(1);
    const app = await place(chartPlacement(ns, { apply: { existing: "Adopt" } }));
    expect((await member1.get(deployment(ns))).spec).toEqual(spec);
    expect(new Set(journal())).toEqual(new Set(["+web"]));

    const uids = await member1.uids(account);
    await pack(2);
    await statusSays(app, ["AlreadyExists", `Job ${ns}/migrate`]);
    await member1.sees(deployment(ns), runsImage("shop:1"));
    await member1.delete(migrate);
    await member1.sees(deployment(ns), runsImage("shop:2"));
    await ready(app);
    expect(await member1.uids(account)).toEqual(uids);
  });

  test("that cannot start give way to a correction, and a failed one stops the upgrade", async ({ ns }) => {
    const migrate = (image: string, spec = {}) => asHook("pre-upgrade", job(ns, "migrate", image, spec));
    const chart = (tag: number, hook: ReturnType<typeof job>) =>
      envelopeOf(ns, "chart", deployment(ns, "web", `shop:${tag}`), hook);
    const app = await place(chartPlacement(ns), chart(1, migrate("task:1")));
    await hub.apply(chart(2, migrate("broken")));
    await statusSays(app, ["Unhealthy", `Job ${ns}/migrate`, "image"]);
    await hub.apply(chart(2, migrate("broken", { activeDeadlineSeconds: 1 })));
    await statusSays(app, ["HookFailed", `Job ${ns}/migrate`, "deadline"]);
    expect(await member1.get(deployment(ns))).toMatchObject(runsImage("shop:1"));

    await hub.apply(chart(2, migrate("task:2", { ttlSecondsAfterFinished: 0 })));
    await member1.sees(deployment(ns), runsImage("shop:2"));
    await member1.loses(migrate(""));
    await ready(app);
  });

  test("for deletion run under the guard, and leave nothing behind", async ({ ns }) => {
    const hooks = ["pre-delete", "post-delete"].map((event) => asHook(event, job(ns, event)));
    const app = await place(chartPlacement(ns), envelopeOf(ns, "chart", deployment(ns), ...hooks));
    const journal = recordJournal(ns);
    await hub.delete(app);
    await eventually(() => expect(journal().slice(0, 3)).toEqual(["+pre-delete", "-web", "+post-delete"]));
    await member1.loses(...hooks);
  });
});
