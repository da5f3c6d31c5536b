import { endMembership } from "@fleetward/shared/api/declared-member";
import { hasJoined, MEMBER_CLUSTERS, type MemberCluster } from "@fleetward/shared/api/member-cluster";
import { LABEL, MANAGER, TAINT } from "@fleetward/shared/api/names";
import { describePlacement } from "@fleetward/shared/api/placement";
import { placementKeyOf, RESOURCE_BINDINGS } from "@fleetward/shared/api/resource-binding";
import type { Taint } from "@fleetward/shared/api/scheduling";
import { digestJson } from "@fleetward/shared/data/digest";
import { UserError } from "@fleetward/shared/errors";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { requireHub } from "../cluster/hub.ts";
import { editSpec, type Subject } from "../cluster/spec-edit.ts";
import { print, printResult, progress, type OutputFlags } from "../terminal/output.ts";
import { indented } from "../terminal/text.ts";

export const DRAINING: Taint = { key: TAINT.draining, effect: "NoExecute" };

export function noSuchMember(name: string): UserError {
  return new UserError(`this hub has no member ${name}; see \`fleetward member list\``);
}

async function getMember(kube: Kube, name: string): Promise<MemberCluster> {
  const member = await kube.get(MEMBER_CLUSTERS, { name });
  if (!member) throw noSuchMember(name);
  return member;
}

export function memberSubject(name: string): Subject<MemberCluster> {
  return {
    resource: MEMBER_CLUSTERS,
    name: { name },
    title: `the member ${name}`,
    missing: () => noSuchMember(name),
  };
}

/** Gives whether the taints changed. */
async function editTaints(kube: Kube, name: string, edit: (taints: Taint[]) => Taint[]): Promise<boolean> {
  await requireHub(kube);
  const { changed } = await editSpec(kube, memberSubject(name), ({ spec: { taints: before = [] } }) => {
    const taints = edit(before);
    return digestJson(taints) === digestJson(before)
      ? undefined
      : { taints: taints.length > 0 ? taints : null };
  });
  return changed;
}

export function addTaint(kube: Kube, name: string, taint: Taint): Promise<boolean> {
  return editTaints(kube, name, (taints) =>
    taints.some(({ key }) => key === taint.key)
      ? taints.map((other) => (other.key === taint.key ? { ...other, ...taint } : other))
      : [...taints, taint],
  );
}

export async function cordon(kube: Kube, name: string): Promise<void> {
  const changed = await addTaint(kube, name, { key: TAINT.cordoned, effect: "NoSchedule" });
  if (changed) print([`Cordoned ${name}. It keeps its placements, and gets no new ones.`]);
  else print([`${name} is already cordoned.`]);
}

export async function uncordon(kube: Kube, name: string): Promise<void> {
  const ours = new Set<string>([TAINT.cordoned, TAINT.draining]);
  const changed = await editTaints(kube, name, (taints) => taints.filter(({ key }) => !ours.has(key)));
  print([changed ? `Uncordoned ${name}.` : `${name} is neither cordoned nor draining.`]);
}

export async function removeMember(kube: Kube, name: string, flags: OutputFlags): Promise<void> {
  await requireHub(kube);
  const member = await getMember(kube, name);
  if (!hasJoined(member)) {
    await kube.delete(MEMBER_CLUSTERS, { name }, member.metadata);
    const line = `Removed the declaration of ${name}, which had not joined. If it is in Git, remove it there too.`;
    return printResult(flags, { removed: name, abandoned: [], declared: false }, [line]);
  }
  // Read first: the hub drops a member's bindings as soon as the member is gone.
  const bindings = await kube.list(RESOURCE_BINDINGS, { labelSelector: `${LABEL.member}=${name}` });
  const abandoned = bindings.map((binding) => describePlacement(placementKeyOf(binding))).sort();
  await endMembership(kube, member, MANAGER.cli);
  const declared = member.spec.declaration !== undefined;
  await printResult(flags, { removed: name, abandoned, declared }, [
    `Removed ${name}. Its key no longer works.`,
    ...(declared
      ? ["It stays declared, for the next cluster of that name. Run this again to remove that too."]
      : []),
    ...(abandoned.length > 0 ? ["Abandoned there, and left running:"] : ["Nothing was placed there."]),
    ...indented(abandoned),
  ]);
  progress("If the cluster still exists, run `fleetward member leave` on it to remove its guard.");
}
