import { lock, placementsHere, unlock } from "@fleetward/member-agent/operations";
import { describePlacement, placementArgument } from "@fleetward/shared/api/placement";
import { counted, firstFew } from "@fleetward/shared/data/plural";
import { UserError } from "@fleetward/shared/errors";
import { parseNameKey } from "@fleetward/shared/kube/resource";
import type { Kube } from "@fleetward/shared/runtime/ports";
import type { ResultFlags } from "../cluster/flags.ts";
import { candidateKeys, namespaceOf } from "../cluster/placements.ts";
import { changeLines } from "../status/unlocks.ts";
import { printResult, progress } from "../terminal/output.ts";

const NAMED = 10;

interface UnlockFlags extends ResultFlags {
  for: number;
}

/** The placement on this member that a NAME argument means. Without one, it is the only placement that the command could mean. */
async function choose(
  kube: Kube,
  name: string | undefined,
  flags: ResultFlags,
  toLock: boolean,
): Promise<string> {
  const here = await placementsHere(kube);
  if (!here?.length) {
    throw new UserError(
      `nothing is placed on the cluster at ${kube.transport.origin}; choose the member with --kubeconfig or --context`,
    );
  }
  const all = here.map(({ placement }) => placement).sort();
  const unlocked = here.flatMap(({ placement, isUnlocked }) => (isUnlocked ? placement : []));
  const inScope = (toLock ? unlocked : all).filter(
    (key) => !flags.namespace || parseNameKey(key).namespace === flags.namespace,
  );
  const found =
    name === undefined
      ? inScope
      : candidateKeys(name, namespaceOf(kube, flags)).filter((key) => all.includes(key));
  const [key, other] = found;
  if (key !== undefined && other === undefined) return key;
  if (key !== undefined && name !== undefined)
    throw new UserError(
      `${found.map(describePlacement).join(" and ")} are both here; write placement/${name} or clusterplacement/${name}`,
    );
  if (key !== undefined)
    throw new UserError(`name one of the placements: ${firstFew(found.map(placementArgument), NAMED)}`);
  if (toLock && name === undefined)
    throw new UserError(
      `no placement is unlocked ${flags.namespace ? `in ${flags.namespace}` : "on this member"}`,
    );
  throw new UserError(
    `this member has no such placement; name one of: ${firstFew(all.map(placementArgument), NAMED)}`,
  );
}

export async function unlockPlacement(
  kube: Kube,
  name: string | undefined,
  flags: UnlockFlags,
): Promise<void> {
  const placement = await choose(kube, name, flags, false);
  const result = await unlock(kube, placement, flags.for);
  const { until, stillGuarded, agentAnswered } = result;
  if (!agentAnswered)
    progress("The member's agent does not answer. Nothing is reported or undone until it is back.");
  await printResult(flags, result, [
    `${describePlacement(placement)} is unlocked on this member until ${until}.`,
    ...stillGuarded
      .slice(0, NAMED)
      .map(
        ({ object, placements }) =>
          `${object} stays guarded, since it is shared with ${placements.map(describePlacement).join(" and ")}.`,
      ),
    ...(stillGuarded.length > NAMED
      ? [`${counted(stillGuarded.length, "shared object")} stay guarded in all.`]
      : []),
    "When the unlock ends, your edits are undone. Make the fix on the hub before then.",
    `Run this again to extend it, or \`fleetward member lock ${placementArgument(placement)}\` to end it.`,
  ]);
}

export async function lockPlacement(kube: Kube, name: string | undefined, flags: ResultFlags): Promise<void> {
  const result = await lock(kube, await choose(kube, name, flags, true));
  const { placement, wasUnlocked, record } = result;
  if (wasUnlocked && !record)
    progress("The member's agent does not answer. The edits stay until it is back.");
  await printResult(flags, result, [
    `${describePlacement(placement)} is ${wasUnlocked ? "locked again" : "not unlocked"} on this member.`,
    ...(record?.changes
      ? ["Its objects return to what the hub wants. This was changed:", ...changeLines(record)]
      : []),
  ]);
}
