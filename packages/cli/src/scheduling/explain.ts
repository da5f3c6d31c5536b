import { describePlacement } from "@fleetward/shared/api/placement";
import { counted } from "@fleetward/shared/data/plural";
import { describeKey } from "@fleetward/shared/kube/object-key";
import type { Kube } from "@fleetward/shared/runtime/ports";
import type { ResultFlags } from "../cluster/flags.ts";
import { problemWithReason } from "../preview/notes.ts";
import { moveLines } from "../status/lines.ts";
import { printResult } from "../terminal/output.ts";
import { table } from "../terminal/text.ts";
import { explanationOf, readSubject, type Explanation, type WorkloadShares } from "./explanation.ts";

function workloadLines({ object, total, shares }: WorkloadShares, mode: string): string[] {
  const rows = shares.map(({ member, replicas, assigned, why }) => [
    member,
    replicas,
    assigned === replicas ? why : `${why} (its binding has ${assigned ?? "no share"} so far)`,
  ]);
  const heading = `${describeKey(object)}: ${counted(total, "replica")}, ${mode}`;
  return ["", heading, ...table([["MEMBER", "SHARE", "WHY"], ...rows])];
}

function sharesLines({ mode, workloads }: Explanation): string[] {
  if (mode === "Duplicate") return ["", "Replicas are not divided: each picked member gets the full count."];
  if (workloads.length === 0) return ["", `The mode is ${mode}, but no selected object has a replica count.`];
  return workloads.flatMap((workload) => workloadLines(workload, mode));
}

function explanationLines(explanation: Explanation): string[] {
  const { placement, members, problems, moves } = explanation;
  const taken = members.filter(({ picked }) => picked);
  const rows = [...taken, ...members.filter(({ picked }) => !picked)].map(
    ({ member, picked, binding, why }) => [member, picked ? "picked" : "passed over", binding, why],
  );
  return [
    `${describePlacement(placement)} picks ${taken.length} of ${counted(members.length, "member")}.`,
    ...(rows.length > 0 ? ["", ...table([["MEMBER", "CHOICE", "BINDING", "WHY"], ...rows])] : []),
    ...(moves ? ["", ...moveLines(moves)] : []),
    ...sharesLines(explanation),
    ...(problems.length > 0 ? ["", ...problems.map(problemWithReason)] : []),
  ];
}

export async function explain(kube: Kube, name: string, flags: ResultFlags): Promise<void> {
  const explanation = await explanationOf(await readSubject(kube, name, flags));
  await printResult(flags, explanation, explanationLines(explanation));
}
