import { randomUUID } from "node:crypto";
import { FINALIZER, LABEL } from "@fleetward/shared/api/names";
import { RESOURCE_BINDINGS } from "@fleetward/shared/api/resource-binding";
import { connectKube } from "@fleetward/shared/connection/connect";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import { limitRow, timed, type Row } from "../rows.ts";
import type { CrowdedHub } from "./crowded-hub.ts";
import { withHub } from "./setting.ts";

const [AT_A_TIME, MAX_RATIO] = [32, 2.5];

const seconds = (ms: number) => `${(ms / 1000).toFixed(0)} s`;

/** Times applying such bindings, without a status, as the hub agent's account. It is a hub of its own, whose agent is stopped. */
export function createDirectly(placements: string[], members: number): Promise<number> {
  return withHub(async (sandbox) => {
    const agent = sandbox.agent("hub");
    await agent.stop();
    const kubeconfig = await agent.cluster.serviceAccountKubeconfig(agent.namespace, "fleetward-hub");
    const client = connectKube({ kubeconfig });
    const pairs = placements.flatMap((name) =>
      Array.from({ length: members }, (_, n) => [name, `simulated-${n}`] as const),
    );
    const uid = randomUUID();
    const create = ([name, member]: readonly [string, string]) => {
      const labels = { [LABEL.generated]: "true", [LABEL.placement]: name, [LABEL.member]: member };
      const metadata = { name: `${name}.${member}`, namespace: "default", labels, finalizers: [FINALIZER] };
      const spec = { placement: { kind: "Placement", name, uid }, member, onRemove: "DeleteExceptData" };
      return client.apply(RESOURCE_BINDINGS, { metadata, spec }, { manager: "bench" });
    };
    return timed(() => inParallel(pairs, AT_A_TIME, create)).finally(() => client.close());
  });
}

/** Places each on every member, and times that until all are Ready. */
export async function measureMaking(
  hub: CrowdedHub,
  placements: string[],
  baseline?: number,
): Promise<Row[]> {
  for (const name of placements) await hub.writeObjects(name);
  await hub.atRest();
  const ms = await timed(async () => {
    for (const name of placements) await hub.place(name, ["*"]);
    await hub.ready();
  });
  await hub.atRest();
  const bindings = placements.length * hub.crowd.members.length;
  const held = await hub.countBindings();
  if (held !== bindings) throw new Error(`the hub has ${held} bindings, not ${bindings}`);
  const writes = hub.agent.cluster.agentWrites();
  const renewals = writes.filter(({ uri }) => uri.includes("/leases/")).map(({ time }) => Date.parse(time));
  const gap = Math.max(...renewals.slice(1).map((at, n) => at - renewals[n]!));
  const against = baseline && {
    baseline: seconds(baseline),
    ratio: ms / baseline,
    target: `ratio <= ${MAX_RATIO}`,
    met: ms / baseline <= MAX_RATIO,
  };
  return [
    { what: `making ${bindings} bindings, until Ready, one run`, measured: seconds(ms), ...against },
    limitRow("writes to make a binding that is healthy at once", hub.bindingWrites().length / bindings, 2),
    { what: "longest time between Lease renewals meanwhile", measured: `${(gap / 1000).toFixed(1)} s` },
  ];
}
