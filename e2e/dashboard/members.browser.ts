import { MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import { collectionPath } from "@fleetward/shared/kube/resource";
import { expect, onTestFinished } from "vitest";
import { hub } from "../harness/fleet.ts";
import { configMap, memberCluster, placement, withMetadata } from "../harness/objects.ts";
import { place, restoreFleet } from "../harness/steps.ts";
import { goTo, hasFocus, picture, shows, test } from "./visit.ts";

/** Real MemberClusters that no agent stands behind. They go when the test ends. */
async function register(ns: string, names: string[]): Promise<void> {
  onTestFinished(async () => {
    const query = { labelSelector: `test=${ns}` };
    await hub.exempt.client.request({ method: "DELETE", path: collectionPath(MEMBER_CLUSTERS), query });
  });
  const left = names.entries();
  const worker = async () => {
    for (const [index, name] of left) {
      const labels = { test: ns, zone: `z${index % 10}` };
      const spec = { clusterId: name, publicKey: "none" };
      await hub.exempt.create({ ...withMetadata(memberCluster(name), { labels }), spec });
    }
  };
  await Promise.all(Array.from({ length: 8 }, worker));
}

test("markup in a member's status stays text", async ({ page, visit, ns }) => {
  const markup = `<img src="x.png" onerror="document.title='ran'"><script>document.title='ran'</script>`;
  // The hub agent would write its own status over this one.
  onTestFinished(restoreFleet);
  await hub.agent.stop();
  await register(ns, ["odd"]);
  const conditions = [
    { type: "Ready", status: "False", reason: "<b>Odd</b>", message: `\u202e\`${markup}\` ${markup}` },
  ];
  await hub.exempt.patchSubresource(memberCluster("odd"), "status", {
    status: { conditions, kubernetesVersion: markup },
  });
  await visit();
  await shows(page.getByRole("region", { name: "Problems" }), `${markup} ${markup}`);
  const injected = page.locator("body :is(script, b, img[onerror])");
  expect(await injected.count()).toBe(0);
  await goTo(page, "Members");
  await shows(page.getByRole("row"), `odd <b>Odd</b> – ${markup}`);
  await page.getByRole("button", { name: "odd" }).click();
  await shows(page.getByRole("dialog"), markup);
  expect(await page.getByRole("dialog").innerText()).not.toContain("\u202e");
  expect(await injected.count()).toBe(0);
  expect(await page.title()).toBe("Members · Fleetward");
});

test("500 members are summed up, paged and filtered, and an update keeps the scroll", async ({
  page,
  visit,
  ns,
}) => {
  await place(placement(ns), configMap(ns));
  await visit(["-n", ns]);
  await register(
    ns,
    Array.from({ length: 498 }, (_, index) => `edge-${index + 1}`),
  );
  await shows(page.getByRole("main"), "Members ready 2 of 500");
  const problems = page.getByRole("region", { name: "Problems" });
  await shows(problems, "Disconnected 498 members");
  expect(await problems.getByRole("listitem").count()).toBe(1);

  await problems.getByRole("button").click();
  await shows(page.getByRole("status"), "1–50 of 500 members");
  await page.getByLabel("Problems only").check();
  await page.getByLabel("Next members").press("Enter");
  await shows(page.getByRole("status"), "51–100 of 498 members");
  await picture(page, "members");
  await page.getByLabel("Filter members").fill("zone=z0 edge-49");
  await expect.poll(() => page.getByRole("rowheader").allInnerTexts()).toEqual(["edge-491"]);

  await goTo(page, "Placements");
  await page.getByLabel(`${ns}/app on edge-25: not placed`).press("PageDown");
  await hasFocus(page, `${ns}/app on edge-50: not placed`);
  expect(await page.getByRole("row").count()).toBe(26);
  const scrolled = await page.evaluate("scrollY");
  expect(scrolled).toBeGreaterThan(0);
  await hub.apply(placement(ns, { clusters: { names: ["member-1", "edge-50"] } }));
  await hasFocus(page, `${ns}/app on edge-50: Unknown`);
  expect(await page.evaluate("scrollY")).toBe(scrolled);
  await picture(page, "grid-500");
  await page.getByLabel("Problems only").check();
  await expect.poll(() => page.getByRole("rowheader").locator("strong").allInnerTexts()).toEqual(["edge-50"]);
});
