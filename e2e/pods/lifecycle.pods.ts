import { writeFileSync } from "node:fs";
import { run } from "@fleetward/sandbox/processes/run";
import { allFinished } from "@fleetward/sandbox/processes/wait";
import { KUBERNETES_VERSION } from "@fleetward/sandbox/tools/pins";
import { API_VERSION, HUB_NAMESPACE, LABEL, MEMBER_NAMESPACE } from "@fleetward/shared/api/names";
import { afterEach, beforeAll, expect, test } from "vitest";
import {
  configMap,
  HUB_GUARDS,
  MEMBER_GUARDS,
  memberCluster,
  object,
  placement,
  secret,
  selecting,
} from "../harness/objects.ts";
import { eventually } from "../harness/waiting.ts";
import { CHART_REPOSITORY, serveChart } from "./chart.ts";
import { createNetwork, PodCluster } from "./cluster.ts";
import { AGENT_IMAGE, buildImages } from "./images.ts";
import { door, failing, PLACED, restrictedNamespace, settings, shop, SHOP, SHOP_PORT } from "./workload.ts";

const scratch = process.env.FLEETWARD_PODS_DIR;
if (scratch === undefined) throw new Error("these tests must be isolated from the host; use make test-pods");

const HUB_PORT = 30443;
const WAIT = ["--wait", "--timeout=180s"];
const HUB_RELEASE = ["fleetward-hub", `--namespace=${HUB_NAMESPACE}`, ...WAIT];
const MEMBER_RELEASE = ["fleetward-member", `--namespace=${MEMBER_NAMESPACE}`, ...WAIT];
const hub = new PodCluster(scratch, "hub", 0);
const member = new PodCluster(scratch, "member", 1);
const membership = memberCluster("eu-1");

interface Pod {
  metadata: { name: string };
  status: { containerStatuses?: { containerID: string; ready: boolean; restartCount: number }[] };
}

async function pods(cluster: PodCluster, namespace: string): Promise<Pod[]> {
  return JSON.parse(await cluster.kubectl("get", "pods", `--namespace=${namespace}`, "--output=json")).items;
}

async function podNames(cluster: PodCluster, namespace: string) {
  return (await pods(cluster, namespace)).map((pod) => pod.metadata.name);
}

async function leader() {
  const lease = await hub.api.get(
    object("coordination.k8s.io/v1", "Lease", `${HUB_NAMESPACE}/fleetward-hub`),
  );
  const holder = (lease.spec as { holderIdentity: string }).holderIdentity;
  const pod = (await pods(hub, HUB_NAMESPACE)).find(({ metadata }) => holder.includes(metadata.name));
  if (!pod) throw new Error(`no pod is the Lease's holder, ${holder}`);
  return pod;
}

function installHub() {
  const service = `service.type=NodePort,service.nodePort=${HUB_PORT}`;
  const values = `replicas=2,addresses={${hub.address}:${HUB_PORT}},${service}`;
  const charts = `--set=charts.repositories={${CHART_REPOSITORY}}`;
  return hub.helm("install", ...HUB_RELEASE, "charts/hub", `--set=${values}`, charts);
}

async function newToken() {
  return `--set-string=token=${(await hub.fleetward("token", "create", "--name=eu-1")).trim()}`;
}

async function installMember() {
  await member.helm("install", ...MEMBER_RELEASE, "charts/member", "--set=name=eu-1", await newToken());
}

/** Changes if the placed process restarts, or if a placed object is made anew. */
async function workload() {
  const response = await fetch(`http://${member.address}:${SHOP_PORT}`, {
    signal: AbortSignal.timeout(5000),
  });
  return { answer: await response.json(), uids: await member.api.uids(...PLACED) };
}
let original: Awaited<ReturnType<typeof workload>>;

async function expectDelivery(value: string) {
  await hub.api.patch(settings, { data: { value } });
  await member.api.sees(settings, { data: { value } });
}

async function expectGuarded() {
  await expect(member.api.patch(settings, { data: { value: "by hand" } })).rejects.toThrow(/fleetward/i);
}

async function expectReleased() {
  for (const guard of MEMBER_GUARDS) expect(await member.api.find(guard)).toBeUndefined();
  for (const placed of PLACED) {
    expect((await member.api.get(placed)).metadata.labels?.[LABEL.managed]).toBeUndefined();
  }
  expect(await workload()).toEqual(original);
}

async function uninstall(cluster: PodCluster, release: string[], namespace: string) {
  await cluster.helm("uninstall", ...release);
  await eventually(async () => expect(await podNames(cluster, namespace)).toEqual([]), 60_000);
}

async function printReports() {
  for (const cluster of [hub, member]) console.error(await cluster.report());
}

beforeAll(async () => {
  await createNetwork();
  const archives = buildImages(scratch);
  const prepare = async (cluster: PodCluster, namespace: string) => {
    await cluster.start();
    for (const archive of await archives) await cluster.ctr("images", "import", archive);
    await cluster.api.apply(restrictedNamespace(namespace), restrictedNamespace(SHOP));
  };
  try {
    await allFinished<unknown>([archives, prepare(hub, HUB_NAMESPACE), prepare(member, MEMBER_NAMESPACE)]);
  } catch (error) {
    await printReports();
    throw error;
  }
});

afterEach(async ({ task }) => {
  if (task.result?.state === "fail") await printReports();
});

test("the image's entrypoint is the command, and its user is not root", async () => {
  const image = JSON.parse(await run("buildah", ["inspect", "--type=image", AGENT_IMAGE]));
  expect(image.OCIv1.config).toMatchObject({ User: "65532:65532", Entrypoint: ["fleetward"] });
});

test("the namespaces refuse a pod that is not restricted", async () => {
  const plain = [
    "run",
    "plain",
    `--image=${AGENT_IMAGE}`,
    `--namespace=${HUB_NAMESPACE}`,
    "--dry-run=server",
  ];
  await eventually(() => expect(hub.kubectl(...plain)).rejects.toThrow(/violates PodSecurity "restricted/));
});

test("the hub installs with two ready replicas on a read-only root", async () => {
  await installHub();
  const running = {
    spec: { containers: [{ securityContext: { readOnlyRootFilesystem: true } }] },
    status: { containerStatuses: [{ ready: true, restartCount: 0 }] },
  };
  await eventually(async () => expect(await pods(hub, HUB_NAMESPACE)).toMatchObject([running, running]));
});

test("a member installs with a token and joins", async () => {
  await installMember();
  await hub.api.seesCondition(membership, "Ready");
  await hub.api.seesCondition(membership, "Guarded");
});

test("a placed pod runs on the member and answers requests", async () => {
  await member.api.apply(door);
  await hub.api.apply(...PLACED, shop);
  await hub.fleetward("status", shop.metadata.name, `--namespace=${SHOP}`, "--wait");
  original = await eventually(workload);
  expect(original.answer).toMatchObject({ pod: (await podNames(member, SHOP))[0] });
  await expectGuarded();
});

/** The flags with which kubectl reaches the member's shop through the hub. */
const THROUGH_HUB = [`--kubeconfig=${scratch}/eu-1.kubeconfig`, `--namespace=${SHOP}`];

test("kubectl follows a real container's log through the hub, and may not exec by default", async () => {
  writeFileSync(`${scratch}/eu-1.kubeconfig`, await hub.fleetward("kubeconfig", "--member=eu-1"));
  await using logs = hub.begin("kubectl", ...THROUGH_HUB, "logs", "--follow", "deploy/web");
  await logs.prints("asked for /\n");
  await fetch(`http://${member.address}:${SHOP_PORT}/later`);
  await logs.prints("asked for /later\n");
  expect(await hub.kubectl(...THROUGH_HUB, "describe", "pods")).toMatch(/Started +.*kubelet/);
  await expect(hub.kubectl(...THROUGH_HUB, "exec", "deploy/web", "--", "node", "-v")).rejects.toThrow(
    "access.exec",
  );
});

test("once the member's chart allows them, exec and port-forward work over WebSocket and SPDY", async () => {
  const allowed = "--set=access.exec=true,access.portForward=true";
  await member.helm("upgrade", ...MEMBER_RELEASE, "charts/member", "--reuse-values", allowed);
  const exec = (script: string) => [...THROUGH_HUB, "exec", "deploy/web", "--", "node", "--eval", script];
  await eventually(() => hub.kubectl(...exec("")));
  for (const isWebSocket of [true, false]) {
    const kubectl = [
      `KUBECTL_REMOTE_COMMAND_WEBSOCKETS=${isWebSocket}`,
      `KUBECTL_PORT_FORWARD_WEBSOCKETS=${isWebSocket}`,
      "kubectl",
    ];
    await using long = hub.begin(
      "env",
      ...kubectl,
      ...exec("process.stdout.write('x'.repeat(8e6)); process.exitCode = 7"),
    );
    await long.ends();
    expect([long.status, /^x*/.exec(long.output)?.[0].length]).toEqual([7, 8e6]);

    const counting = [
      ...THROUGH_HUB,
      "exec",
      "-i",
      "deploy/web",
      "--",
      "node",
      "--print",
      "fs.readFileSync(0).length",
    ];
    await using fed = hub.begin(
      "sh",
      "-c",
      'head -c 3000000 /dev/zero | env "$@"',
      "sh",
      ...kubectl,
      ...counting,
    );
    await fed.ends();
    expect([fed.status, fed.output]).toEqual([0, "3000000\n"]);

    await using forward = hub.begin("env", ...kubectl, ...THROUGH_HUB, "port-forward", "service/web", ":80");
    await forward.prints("Forwarding from 127.0.0.1:");
    const response = await fetch(`http://${/127\.0\.0\.1:\d+/.exec(forward.output)?.[0]}`);
    expect(await response.json()).toEqual(original.answer);
  }
  const agent = [`--namespace=${MEMBER_NAMESPACE}`, "exec", "deploy/fleetward-member", "--", "node", "-v"];
  await expect(hub.kubectl(...THROUGH_HUB, ...agent)).rejects.toThrow("never allowed");
});

test("`fleetward logs` prints each run of a failing container once", async () => {
  const by = placement(SHOP, { resources: selecting(failing), clusters: { names: ["*"] } }, "failing");
  await hub.api.apply(failing, by);
  await using logs = hub.begin(
    process.execPath,
    "dist/fleetward.mjs",
    "logs",
    "failing",
    `--namespace=${SHOP}`,
  );
  await logs.prints(/(\[eu-1\/failing-\S+\/main\] run \d+\n[^]*){3}/, 180_000);
  const lines = logs.output.split("\n").filter((line) => line.startsWith("["));
  expect(lines).toEqual([...new Set(lines)].filter((line) => / run \d+$/.test(line)));
  await hub.api.delete(by);
  await logs.ends();
  await member.api.loses(failing);
});

test("the hub's pod fetches and renders a chart, and the member gets it", async () => {
  using repository = await serveChart(scratch);
  const source = { repository: CHART_REPOSITORY, name: "keys", version: "1.0.0" };
  const chart = object(API_VERSION, "Chart", `${SHOP}/keys`, {
    spec: { source, credentials: "repository", values: { owner: "shop" } },
  });
  const by = placement(SHOP, { resources: [{ kind: "Chart" }], clusters: { names: ["*"] } }, "keys");
  await hub.api.apply(secret(SHOP, "repository", { "ca.crt": repository.ca }), chart, by);
  await hub.fleetward("status", "keys", `--namespace=${SHOP}`, "--wait");
  const rendered = configMap(SHOP, "keys");
  expect((await member.api.get(rendered)).data).toEqual({
    owner: "shop",
    kubernetes: `v${KUBERNETES_VERSION}`,
    key: expect.stringMatching(/^\w{16}$/),
  });
  await hub.kubectl("delete", "placement", "keys", `--namespace=${SHOP}`);
  await member.api.loses(rendered);
});

test("the member is served within 30 s of the leader's death, and loses nothing", async () => {
  const { metadata, status } = await leader();
  const container = status.containerStatuses?.[0]?.containerID.replace("containerd://", "") ?? "";
  const killedAt = Date.now();
  // SIGKILL leaves the Lease held. Deleting the pod keeps the kubelet from bringing the same leader back.
  await hub.ctr("tasks", "kill", "--signal=SIGKILL", container);
  await hub.kubectl("delete", "pod", metadata.name, `--namespace=${HUB_NAMESPACE}`, "--wait=false", "--now");
  await expectDelivery("after the kill");
  expect(Date.now() - killedAt).toBeLessThan(30_000);
  expect((await leader()).metadata.name).not.toBe(metadata.name);
  expect(await workload()).toEqual(original);
});

test.for([
  { chart: "hub", cluster: hub, release: HUB_RELEASE, namespace: HUB_NAMESPACE },
  { chart: "member", cluster: member, release: MEMBER_RELEASE, namespace: MEMBER_NAMESPACE },
])("upgrading the $chart replaces its pods and disturbs no workload", async (side) => {
  const { chart, cluster, release, namespace } = side;
  const before = await podNames(cluster, namespace);
  await cluster.helm("upgrade", ...release, `charts/${chart}`, "--reuse-values", "--set=logLevel=debug");
  await eventually(async () => {
    expect((await podNames(cluster, namespace)).filter((name) => before.includes(name))).toEqual([]);
  }, 90_000);
  await expectDelivery(`after upgrading the ${chart}`);
  await expectGuarded();
  expect(await workload()).toEqual(original);
});

test("member leave releases the workload, which keeps running", async () => {
  await member.fleetward("member", "leave", "--yes");
  await hub.api.loses(membership);
  await expectReleased();
  await eventually(() => member.api.patch(settings, { data: { value: "edited while away" } }));
});

test("a new token rejoins the member, and the placement takes the workload back", async () => {
  await member.helm("upgrade", ...MEMBER_RELEASE, "charts/member", "--reuse-values", await newToken());
  await hub.api.seesCondition(membership, "Ready");
  await expectDelivery("after the rejoin");
  await expectGuarded();
  expect(await workload()).toEqual(original);
});

test("uninstalling the hub keeps its guards, and a reinstall takes the member back", async () => {
  await uninstall(hub, HUB_RELEASE, HUB_NAMESPACE);
  for (const guard of HUB_GUARDS) expect(await hub.api.find(guard)).toBeDefined();
  await expectGuarded();
  await installHub();
  await eventually(() => expectDelivery("after the reinstall"), 60_000);
  expect(await workload()).toEqual(original);
});

test("a member whose image is gone uninstalls, and a reinstall carries on as the same member", async () => {
  const before = await hub.api.uids(membership);
  const release = MEMBER_RELEASE.filter((flag) => flag !== "--wait");
  await member.helm("upgrade", ...release, "charts/member", "--reuse-values", "--set=image.tag=gone");
  await uninstall(member, MEMBER_RELEASE, MEMBER_NAMESPACE);
  for (const guard of MEMBER_GUARDS) expect(await member.api.find(guard)).toBeUndefined();
  await installMember();
  await expectDelivery("after the image came back");
  await expectGuarded();
  expect(await hub.api.uids(membership)).toEqual(before);
  expect(await workload()).toEqual(original);
});

test("uninstalling the member leaves the fleet and keeps the workload", async () => {
  await uninstall(member, MEMBER_RELEASE, MEMBER_NAMESPACE);
  await hub.api.loses(membership);
  await expectReleased();
});

let unusedToken: string;

test("the member uninstalls while the hub is away", async () => {
  await installMember();
  await expectDelivery("after installing again");
  unusedToken = await newToken();
  await uninstall(hub, HUB_RELEASE, HUB_NAMESPACE);
  await uninstall(member, MEMBER_RELEASE, MEMBER_NAMESPACE);
  await expectReleased();
});

test("a member whose join never finished uninstalls", async () => {
  const release = MEMBER_RELEASE.filter((flag) => flag !== "--wait");
  await member.helm("install", ...release, "charts/member", "--set=name=eu-1", unusedToken);
  await member.api.sees(object("v1", "Secret", `${MEMBER_NAMESPACE}/fleetward-member-identity`));
  await uninstall(member, MEMBER_RELEASE, MEMBER_NAMESPACE);
  await expectReleased();
});
