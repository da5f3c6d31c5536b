import { afterAll, beforeAll, describe, expect } from "vitest";
import { hub, member1, member2, members } from "../harness/fleet.ts";
import { deployment, object, placement, secret } from "../harness/objects.ts";
import { describeMember, fleetRule, onBoth, override, withPod } from "../harness/overriding.ts";
import { barrier, ready } from "../harness/steps.ts";
import { applyYamlOf, editMembersAsIn, headingsWith, howTo, sectionsOf } from "../harness/recipes.ts";
import { test } from "../harness/test.ts";

const PAGE = howTo("overrides");

/** The page's members and namespace become the test's. All else runs as printed. */
function localized(text: string, ns: string): string {
  return text
    .replaceAll("namespace: shop", `namespace: ${ns}`)
    .replaceAll("eu-1", "member-1")
    .replaceAll("us-1", "member-2");
}

function follow(heading: string, ns: string): Promise<void> {
  return applyYamlOf(localized(sectionsOf(PAGE).get(heading)!, ns));
}

async function placeShop(ns: string, item = deployment(ns, "web", "nginx:1.27")) {
  const app = onBoth(ns, item);
  await hub.apply(item, { ...app, metadata: { ...app.metadata, name: "shop" } });
  return item;
}

beforeAll(() => editMembersAsIn(localized(PAGE, "")));

afterAll(async () => {
  const cleared = { labels: { region: null }, variables: { registry: null, domain: null } };
  for (const site of members) await describeMember(site, cleared);
});

describe.concurrent("the page on overrides", () => {
  test("has no YAML that is not run here", () => {
    expect(headingsWith(PAGE, "yaml")).toEqual([
      "A registry mirror",
      "One mirror for the whole fleet",
      "A Secret that stays in one region",
      "A Secret for each member",
      "Replicas by region",
      "A host name for each cluster",
    ]);
  });

  test("pulls from each member's mirror, or from the default one", async ({ ns }) => {
    await follow("A registry mirror", ns);
    const web = await placeShop(ns);
    await member1.sees(web, withPod({ containers: [{ image: "mirror.eu.example.com/library/nginx:1.27" }] }));
    await member2.sees(web, withPod({ containers: [{ image: "mirror.example.com/library/nginx:1.27" }] }));
  });

  test("keeps a Secret in one region", async ({ ns }) => {
    const [customers, web] = [secret(ns, "customers"), secret(ns, "web")];
    await hub.apply(customers, web);
    await follow("A Secret that stays in one region", ns);
    await ready(placement(ns, {}, "shop"));
    await Promise.all([member1.sees(customers), member2.sees(web)]);
    expect(await member2.find(customers)).toBeUndefined();
  });

  test("gives each member its own Secret, and never another's", async ({ ns }) => {
    const recorders = members.map((site) => site.recordWrites());
    const db = (member: string, password = member) => secret(ns, `db-${member}`, { password });
    const mounting = (secretName: string) => ({ volumes: [{ name: "db", secret: { secretName } }] });
    const [app, web] = [placement(ns, {}, "shop"), deployment(ns, "web", "shop:1", mounting("db"))];
    await follow("A Secret for each member", ns);
    await hub.apply(db("member-1"), db("member-10"), web);
    await member1.sees(db("member-1"), { data: db("member-1").data });
    for (const site of members) await site.sees(web, withPod(mounting(`db-${site.name}`)));

    await hub.apply(db("member-2"), db("member-1", "rotated"));
    await member2.sees(db("member-2"), { data: db("member-2").data });
    await member1.sees(db("member-1"), { data: db("member-1", "rotated").data });
    await ready(app);

    await hub.delete(override(ns, [], "own-db"));
    await hub.seesCondition(app, "Ready", { status: "False" });
    await hub.patch(app, { spec: { overrides: null } });
    await hub.seesCondition(app, "Ready", { status: "False", reason: "OmissionLapsed" });
    for (const site of members) await barrier(ns, site);
    const written = recorders.map(
      (writes) => new Set(writes().flatMap(({ uri }) => /\/secrets\/(db-[-\w]+)/.exec(uri)?.[1] ?? [])),
    );
    expect(written).toEqual([new Set(["db-member-1"]), new Set(["db-member-2"])]);
  });

  test("sets replicas by region", async ({ ns }) => {
    await follow("Replicas by region", ns);
    const web = await placeShop(ns);
    await member1.sees(web, { spec: { replicas: 4 } });
    await member2.sees(web, { spec: { replicas: 2 } });
  });

  test("gives each cluster its own host name", async ({ ns }) => {
    await follow("A host name for each cluster", ns);
    const backend = { service: { name: "web", port: { number: 80 } } };
    const http = { paths: [{ path: "/", pathType: "Prefix", backend }] };
    const spec = (host: string) => ({ spec: { rules: [{ host, http }], tls: [{ hosts: [host] }] } });
    const ingress = object("networking.k8s.io/v1", "Ingress", `${ns}/web`, spec("shop.example.com"));
    await placeShop(ns, ingress);
    await member1.sees(ingress, spec("shop.member-1.example.net"));
    await member2.sees(ingress, spec("shop.member-2.example.com"));
  });
});

test("the page's rule for the whole fleet mirrors a tenant's placement", async ({ ns, onTestFinished }) => {
  onTestFinished(() => hub.delete(fleetRule("fleet-mirror", {}, [])));
  await follow("One mirror for the whole fleet", ns);
  const web = await placeShop(ns);
  await member1.sees(web, withPod({ containers: [{ image: "mirror.eu.example.com/library/nginx:1.27" }] }));
  await member2.sees(web, withPod({ containers: [{ image: "mirror.example.com/library/nginx:1.27" }] }));
});
