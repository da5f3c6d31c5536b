import { stageNameOf } from "@fleetward/hub-agent/rollout/stages";
import { MEMBER_CLUSTERS } from "@fleetward/shared/api/member-cluster";
import { describePlacement, type Placement } from "@fleetward/shared/api/placement";
import type { ResourceBinding } from "@fleetward/shared/api/resource-binding";
import type { RolloutStatus } from "@fleetward/shared/api/rollout";
import { counted } from "@fleetward/shared/data/plural";
import { unless } from "@fleetward/shared/kube/api-error";
import type { KubeClient } from "@fleetward/shared/kube/client";

export interface WaitingStage {
  revision: number;
  name: string;
  token: string;
  count: number;
  /** Undefined for a user who may not list the members, whose labels decide their stages. */
  members: string[] | undefined;
}

/** The stage that waits for approval, without the names of its members. */
export function stageToApprove(status: RolloutStatus | undefined): WaitingStage | undefined {
  const { revision = 0, stage: name, approval: token, stages = [] } = status ?? {};
  if (name === undefined || token === undefined) return undefined;
  const count = stages.find((stage) => stage.name === name)?.members ?? 0;
  return { revision, name, token, count, members: undefined };
}

export async function waitingStage(
  client: KubeClient,
  { spec, status }: Placement,
  bindings: ResourceBinding[],
): Promise<WaitingStage | undefined> {
  const { rollout } = spec;
  const stage = stageToApprove(status?.rollout);
  if (!rollout || !stage) return undefined;
  const picked = new Set(
    bindings.flatMap((one) => (one.spec.held || one.spec.withdraw ? [] : one.spec.member)),
  );
  const members = (await unless([403], client.list(MEMBER_CLUSTERS)))
    ?.map((member) => member.metadata)
    .filter((member) => picked.has(member.name) && stageNameOf(rollout, member) === stage.name)
    .map((member) => member.name);
  return { ...stage, members };
}

export function stageLines(key: string, { revision, name, count, members = [] }: WaitingStage): string[] {
  return [
    `${describePlacement(key)} waits to roll revision ${revision} out to stage ${name}.`,
    `  ${counted(count, "member")}${members.length > 0 ? `: ${members.join(", ")}` : ""}`,
  ];
}
