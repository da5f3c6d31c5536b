import { describeSuspension } from "@fleetward/engine/standstill/standstill";
import { approverName } from "@fleetward/shared/api/approvals";
import { describeProblem, type Problem } from "@fleetward/shared/api/conditions";
import { REASON } from "@fleetward/shared/api/names";
import type { MemberProblem } from "@fleetward/shared/api/placement";
import { nameKey } from "@fleetward/shared/kube/resource";
import { UNKNOWN } from "../cluster/agent-state.ts";
import { rolloutLine } from "../rollouts/read.ts";
import { fieldTable, indented } from "../terminal/text.ts";
import { totalInWords } from "./replicas.ts";
import { unlockLines } from "./unlocks.ts";
import type { PlacementView } from "./view.ts";

const APPROVALS_SHOWN = 3;
const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const ENTRY = new RegExp(String.raw`\{kind: \w+, name: ${QUOTED}, path: ${QUOTED}\}`, "g");

export function title(view: PlacementView): string {
  return `${view.kind} ${nameKey(view)}`;
}

export function headline(view: PlacementView): string {
  return `${title(view)}: ${view.state}${view.message ? ` (${view.message})` : ""}`;
}

function problemLine(problem: MemberProblem): string {
  return `${problem.member ?? "on the hub"}: ${problem.reason}: ${describeProblem(problem)}`;
}

function section(heading: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : [heading, ...indented(lines)];
}

export function moveLines(moves: readonly MemberProblem[] = []): string[] {
  return section("Moves:", moves.map(problemLine));
}

/** The `ignoreFields` entries that all the denials ask for, as one block to paste under a placement's `spec`. */
export function handoverLines(warnings: readonly Problem[]): string[] {
  const entries = warnings.flatMap(({ reason, message }) =>
    reason === REASON.controllerDenied ? (message.match(ENTRY) ?? []) : [],
  );
  if (entries.length === 0) return [];
  return [
    "# To leave these fields to the denied controllers, add this to the placement's spec:",
    "apply:",
    "  ignoreFields:",
    ...[...new Set(entries)].map((entry) => `    - ${entry}`),
  ];
}

export function allProblems(view: PlacementView): MemberProblem[] {
  // A member that is held up by no one object, such as one that is away, has only its condition to explain it.
  const unexplained = view.members.flatMap(({ member, state, reason = state, message }) =>
    message &&
    reason !== REASON.pending &&
    reason !== REASON.progressing &&
    reason !== UNKNOWN &&
    !view.problems.some((problem) => problem.member === member)
      ? [{ member, reason, message }]
      : [],
  );
  return [...view.problems, ...unexplained];
}

function viewLines(view: PlacementView): string[] {
  const rows = view.members.map(({ replicas, ...member }) => ({
    ...member,
    replicas: replicas && `${replicas.ready}/${replicas.wanted}`,
  }));
  const columns = ["member", "state", "objects", "applied", "healthy"] as const;
  const starting = view.progressing.map((item) => `${item.member}: ${describeProblem(item)}`);
  const unknown = view.members.flatMap(({ member, lastWord }) =>
    lastWord ? `${member}: ${lastWord.message}` : [],
  );
  const approvals = view.approvals?.slice(-APPROVALS_SHOWN) ?? [];
  // The headline may have said what the rollout waits for.
  const rollout =
    view.rollout &&
    (view.message?.includes(view.rollout.message) ? { ...view.rollout, message: "" } : view.rollout);
  return [
    headline(view),
    ...indented([
      ...(view.suspend ? [`Held still: ${describeSuspension(view.suspend)}`] : []),
      ...(rollout ? [`Rollout: ${rolloutLine(rollout)}`] : []),
      ...fieldTable(rows, view.replicas ? [...columns, "replicas"] : columns),
      ...(view.replicas ? [`Replicas: ${totalInWords(view.replicas)}`] : []),
      ...section("Problems:", allProblems(view).map(problemLine)),
      ...section("Unlocks:", unlockLines(view.unlocks ?? [])),
      ...section("In progress:", starting),
      ...moveLines(view.moves),
      ...section("Unknown now:", unknown),
      ...section("Warnings:", view.warnings.map(problemLine)),
      ...section("Notes:", view.notes.map(problemLine)),
      ...section(
        "Last approvals:",
        approvals.map((one) => `${one.at}: ${approverName(one)} approved ${one.what}`),
      ),
      ...handoverLines(view.warnings),
    ]),
  ];
}

export function statusLines(views: readonly PlacementView[]): string[] {
  return views.flatMap((view, index) => [...(index > 0 ? [""] : []), ...viewLines(view)]);
}
