import { isTransient } from "@fleetward/engine/status/placement-status";
import { ANNOTATION, REASON } from "@fleetward/shared/api/names";
import { recordsAt, valueAt } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { describe, expect } from "vitest";
import { hub, member1 } from "./harness/fleet.ts";
import { argocd, argoHealth, flux, fluxJudge, folderOf, objectsIn, saved } from "./harness/gitops.ts";
import {
  bindingOf,
  clusterPlacement,
  configMap,
  declaration,
  deployment,
  memberCluster,
  namespace,
  placement,
  service,
} from "./harness/objects.ts";
import { describeMember, fleetRule, impose, override } from "./harness/overriding.ts";
import { blocksOf, headingsWith, howTo, sectionsOf } from "./harness/recipes.ts";
import { naming } from "./harness/reports.ts";
import { awaitsApproval, staged } from "./harness/rollouts.ts";
import { place, ready } from "./harness/steps.ts";
import { test } from "./harness/test.ts";

const PAGE = howTo("gitops");
const IGNORED = "argocd.argoproj.io/ignore-healthcheck";

/** A section's YAML. The page's namespace and members become the test's, and all else is as printed. */
function yamlOf(heading: string, ns: string): string {
  return blocksOf(sectionsOf(PAGE).get(heading)!, "yaml")
    .join("---\n")
    .replaceAll("namespace: shop", `namespace: ${ns}`)
    .replace(/^ {2}name: shop$/m, `  name: ${ns}`)
    .replaceAll("eu-", "member-");
}

const objectsOf = (heading: string, ns: string): KubeObject[] => objectsIn(yamlOf(heading, ns));
const shop = (ns: string): KubeObject[] => [...objectsOf("The folder", ns), deployment(ns), service(ns)];
const marksOf = ({ metadata }: KubeObject): string[] =>
  Object.keys({ ...metadata.labels, ...metadata.annotations });

/** Applies as either tool's controller does. */
function sync(manager: string, input: string): Promise<string> {
  return hub.cluster.kubectl(
    ["apply", "--server-side", "--force-conflicts", `--field-manager=${manager}`, "-f", "-"],
    { input },
  );
}

test("the page on GitOps has no YAML that is not run here", () => {
  expect(headingsWith(PAGE, "yaml")).toEqual([
    "The folder",
    "Health checks",
    "The Application",
    "Flux",
    "What Fleetward writes",
  ]);
});

test("both tools' checks wait on the reasons that pass by themselves, and on a rollout that a person holds", () => {
  const passing = Object.values(REASON).filter(
    (reason) => isTransient(reason) && reason !== REASON.unhealthy,
  );
  const expected = new Set([...passing, REASON.failingOver, REASON.waitingForApproval, REASON.rolloutPaused]);
  const lua = /passing = \{(.*?)\}/s.exec(yamlOf("Health checks", ""))![1]!.match(/\w+(?= =)/g);
  const cel = /in \[(.*?)\]/s.exec(yamlOf("Flux", ""))![1]!.match(/\w+/g);
  expect([new Set(lua), new Set(cel)]).toEqual([expected, expected]);
});

test("the health checks follow a running fleet", async ({ ns, onTestFinished }) => {
  const settings = saved(yamlOf("Health checks", ns));
  const [expressions] = recordsAt(objectsOf("Flux", ns)[0], "spec", "healthCheckExprs");
  const judge = await fluxJudge(ns, expressions as Record<string, string>, onTestFinished);
  const shows = async (what: string, live: KubeObject, ...verdicts: [argo: string, flux: string]) =>
    expect.soft(await Promise.all([argoHealth(settings, live), judge(live)]), what).toEqual(verdicts);
  const because = (of: KubeObject, reason: string) => hub.seesCondition(of, "Ready", { reason });

  const app = placement(ns, { resources: [{ kind: "Deployment" }] });
  await hub.apply(deployment(ns));
  await shows("a new placement", await hub.create(app), "Progressing", "inProgress");
  await shows("a ready one", await because(app, "Ready"), "Healthy", "current");
  const edited = await hub.patch(app, { spec: { dependencies: false } });
  expect(valueAt(edited, "status", "conditions")).toContainEqual(
    expect.objectContaining({ type: "Ready", status: "True" }),
  );
  await shows("a Ready from the generation before", edited, "Progressing", "inProgress");
  await hub.apply(deployment(ns, "web", "shop:1", { schedulingGates: [{ name: "example.com/wait" }] }));
  await shows("a workload that is starting", await because(app, "Progressing"), "Progressing", "inProgress");
  await hub.apply(deployment(ns, "web", "broken:1"));
  await shows("a workload that cannot start", await because(app, "Unhealthy"), "Degraded", "failed");

  const tuning = override(ns, [{ patches: [{ op: "remove", path: "/spec/absent" }] }]);
  await shows("a new Override", await hub.create(tuning), "Progressing", "inProgress");
  await shows("a failing Override", await because(tuning, "OverrideFailed"), "Degraded", "failed");
  await shows("its placement", await because(app, "OverrideFailed"), "Degraded", "failed");
  await hub.delete(app);

  const rule = await impose(fleetRule(ns, { names: [`${ns}/none`] }, [{ replicas: 1 }]));
  await shows("a rule that selects nothing yet", await because(rule, "Rendered"), "Healthy", "current");
  const empty = clusterPlacement(ns, { resources: [{ kind: "Secret", namespace: ns }] });
  await hub.apply(empty);
  await shows("a ClusterPlacement of nothing", await because(empty, "NoObjects"), "Degraded", "failed");
  onTestFinished(async () => {
    await hub.delete(memberCluster(ns));
  });
  const early = placement(ns, { clusters: { names: [ns] } }, "early");
  await hub.apply(declaration(ns), early);
  await shows(
    "a placement ahead of its member",
    await because(early, "NotJoined"),
    "Suspended",
    "inProgress",
  );
  await hub.delete(tuning);
  const gated = staged(ns, { rest: { approval: true } }, { resources: [{ kind: "ConfigMap" }] });
  await hub.loses(app);
  await hub.apply(configMap(ns), gated);
  await awaitsApproval(gated, 1);
  await shows("a rollout at a gate", await because(gated, "WaitingForApproval"), "Suspended", "inProgress");
  const still = await place(placement(ns, { resources: [{ kind: "Service" }] }, "still"), service(ns));
  await hub.cli("suspend", "still", "-n", ns);
  await hub.apply(service(ns, "other"));
  await shows("a change that is held still", await because(still, "Suspended"), "Suspended", "inProgress");
  await hub.cli("resume", "still", "-n", ns);
});

describe.concurrent("the folder", () => {
  test("runs on members under Argo CD's patch, which ignores all but Fleetward's health", async ({ ns }) => {
    const [application] = objectsOf("The Application", ns);
    const understood = await argocd(
      "admin",
      "app",
      "generate-spec",
      "--file",
      saved(application!),
      "--output=json",
    );
    expect(JSON.parse(understood)).toMatchObject({ spec: application!.spec });

    const patches = valueAt(application, "spec", "source", "kustomize", "patches");
    const built = objectsIn(await hub.cluster.kubectl(["kustomize", folderOf(shop(ns), { patches })]));
    const ignored = built.filter((one) => marksOf(one).includes(IGNORED));
    expect(ignored.map(({ kind }) => kind).sort()).toEqual(["Deployment", "Service"]);
    for (const { kind, metadata } of built)
      metadata.annotations = {
        ...metadata.annotations,
        "argocd.argoproj.io/tracking-id": `shop:/${kind}:${ns}/${metadata.name}`,
      };
    await sync("argocd-controller", built.map((one) => JSON.stringify(one)).join("\n"));
    const app = placement(ns, {}, "shop");
    await ready(app);
    const placed = await member1.sees(deployment(ns), { status: { readyReplicas: 2 } });
    for (const copy of [placed, await hub.get(bindingOf(app))])
      expect(marksOf(copy).filter((key) => key.includes("argocd") && key !== IGNORED)).toEqual([]);
    expect(await hub.get(deployment(ns))).not.toHaveProperty("status.readyReplicas");
  });

  test("runs on members under Flux, which sees no drift in what Fleetward writes", async ({
    ns,
    onTestFinished,
  }) => {
    const { stdout: install } = await flux(
      "install",
      "--export",
      "--components=kustomize-controller,source-controller",
    );
    const crd = objectsIn(install).find(
      ({ metadata }) => metadata.name === "kustomizations.kustomize.toolkit.fluxcd.io",
    )!;
    onTestFinished(async () => {
      await hub.delete(crd);
    });
    await hub.apply(crd, namespace("flux-system"));
    await hub.seesCondition(crd, "Established");
    const kustomization = saved(yamlOf("Flux", ns));
    await hub.cluster.kubectl(["apply", "--server-side", "-f", kustomization]);

    const objects = shop(ns).map((one) =>
      one.kind === "Placement" ? { ...one, spec: { ...(one.spec as object), rollout: {} } } : one,
    );
    const args = [
      "kustomization",
      "shop",
      `--path=${folderOf(objects)}`,
      `--kustomization-file=${kustomization}`,
    ];
    const { stdout: built } = await flux("build", ...args, "--dry-run");
    const spared = objectsIn(built).filter((one) =>
      marksOf(one).includes("kustomize.toolkit.fluxcd.io/prune"),
    );
    expect(spared.map(({ kind }) => kind).sort()).toEqual(["Namespace", "Placement"]);
    await sync("kustomize-controller", built);
    const app = placement(ns, {}, "shop");
    await ready(app);
    expect(marksOf(await hub.get(deployment(ns)))).toContain("kustomize.toolkit.fluxcd.io/name");
    for (const copy of [await member1.get(deployment(ns)), await hub.get(bindingOf(app))])
      expect(marksOf(copy).filter((key) => key.includes("fluxcd"))).toEqual([]);

    await hub.cli("rollout", "pause", ...naming(app));
    expect(await flux("diff", ...args, "--progress-bar=false")).toEqual({
      status: 0,
      stdout: "",
      stderr: "",
    });
    await sync("kustomize-controller", built);
    const kept = await hub.get(app);
    expect(marksOf(kept)).toEqual(expect.arrayContaining([ANNOTATION.paused, ANNOTATION.overrideRecord]));
    expect(kept.metadata.finalizers).toHaveLength(1);
    await hub.patch(app, { spec: { overrides: [] } });
    expect(await flux("diff", ...args, "--progress-bar=false")).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("drifted"),
    });
  });
});

test("a MemberCluster from Git keeps its key and its cordon, and may come before the join", async ({
  ns,
  onTestFinished,
}) => {
  const manifest = yamlOf("What Fleetward writes", ns);
  onTestFinished(async () => {
    await hub.cli("member", "uncordon", "member-1");
    await describeMember(member1, { labels: { region: null }, variables: { domain: null } });
  });
  await hub.cli("member", "cordon", "member-1");
  const { spec } = await hub.get(memberCluster("member-1"));
  expect(spec).toHaveProperty("taints");
  await sync("kustomize-controller", manifest);
  expect(await hub.get(memberCluster("member-1"))).toMatchObject({
    spec: { ...(spec as object), variables: { domain: "example.net" } },
  });
  onTestFinished(async () => {
    await hub.delete(memberCluster(ns));
  });
  await sync("kustomize-controller", manifest.replace("member-1", ns));
  await hub.seesCondition(memberCluster(ns), "Joined", { status: "False", reason: "NotJoined" });
});

test("a prune removes everything from the members, and nothing is held", async ({ ns }) => {
  const objects = ["a", "b", "c", "d", "e"].map((name) => configMap(ns, name));
  await place(placement(ns), ...objects);
  await member1.uids(...objects);
  await Promise.all(objects.map((one) => hub.delete(one)));
  await member1.loses(...objects);
});
