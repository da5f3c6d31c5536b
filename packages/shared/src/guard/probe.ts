import { UserError } from "../errors.ts";
import type { Kube, Ports } from "../runtime/ports.ts";
import { GUARD_PROBE, MEMBER_GUARD } from "./member-guard.ts";
import { UNINSTALL_GUARD } from "./uninstall-guard.ts";
import { liftsIn, liftsInDenial, withLifts, type Lifts } from "./unlocked.ts";
import { MANAGER } from "../api/names.ts";
import { recordAt } from "../data/json.ts";
import { hasStatus } from "../kube/api-error.ts";
import { CONFIG_MAPS, POLICIES, POLICY_BINDINGS } from "../kube/resource.ts";
import { pollUntil } from "../runtime/wait.ts";

/** An API server takes a second or so to act on a policy that was written or deleted. */
const SETTLE_MS = 20_000;
/** A changed guard is compiled when it is written and again when it is loaded, which is slow on a server in trouble. */
const LIFT_MS = 120_000;

async function deniesProbe(kube: Kube): Promise<boolean> {
  try {
    await kube.create(CONFIG_MAPS, { metadata: GUARD_PROBE }, { dryRun: true });
    return false;
  } catch (error) {
    if (!hasStatus(error, 400, 403, 409, 422)) throw error;
    return error.message.includes(`'${MEMBER_GUARD}'`);
  }
}

export async function awaitGuard(
  { kube, clock }: Pick<Ports, "kube" | "clock">,
  signal: AbortSignal,
): Promise<void> {
  if (await pollUntil(clock, () => deniesProbe(kube), SETTLE_MS, signal)) return;
  throw new UserError(
    `the guard ${MEMBER_GUARD} does not deny its probe; check that the ValidatingAdmissionPolicy admission plugin is on, and that nothing else refuses the ConfigMap ${GUARD_PROBE.namespace}/${GUARD_PROBE.name}`,
  );
}

/** The unlocks that the guard acts on at this moment. Undefined if no guard is in force. */
export async function probeLifts(kube: Kube): Promise<Lifts | undefined> {
  try {
    await kube.create(CONFIG_MAPS, { metadata: GUARD_PROBE }, { dryRun: true });
    return undefined;
  } catch (error) {
    if (!hasStatus(error, 403) || !error.message.includes(`'${MEMBER_GUARD}'`)) throw error;
    return liftsInDenial(error.message) ?? new Map();
  }
}

/** Waits until the guard lets a placement's edits through up to this time, or with none, denies them. Gives whether it does. */
export function awaitLift(
  { kube, clock }: Pick<Ports, "kube" | "clock">,
  placement: string,
  until: string | undefined,
  signal?: AbortSignal,
): Promise<boolean> {
  const isSo = async (): Promise<boolean> => {
    const lifts = await probeLifts(kube);
    return !lifts || lifts.get(placement) === until;
  };
  return pollUntil(clock, isSo, LIFT_MS, signal);
}

/** Changes one placement's unlock in the stored guard, as the agent would if it ran. */
export async function storeLift(kube: Kube, placement: string, until: string | undefined): Promise<void> {
  const stored = await kube.get(POLICIES, { name: MEMBER_GUARD });
  const lifts = new Map(liftsIn(stored));
  if (!stored || lifts.get(placement) === until) return;
  if (until) lifts.set(placement, until);
  else lifts.delete(placement);
  const { variables } = withLifts({ policy: recordAt(stored, "spec") ?? {} }, lifts).policy;
  const patch = { metadata: { resourceVersion: stored.metadata.resourceVersion }, spec: { variables } };
  await kube.patch(POLICIES, stored.metadata, patch, { manager: MANAGER.cli }).catch((error: unknown) => {
    if (!hasStatus(error, 409)) throw error;
    return storeLift(kube, placement, until);
  });
}

/** Deletes the guard, and waits until it denies nothing. Gives false when there was none. */
export async function removeGuard({ kube, clock }: Pick<Ports, "kube" | "clock">): Promise<boolean> {
  let found = false;
  const gone = await pollUntil(
    clock,
    async () => {
      for (const resource of [POLICY_BINDINGS, POLICIES]) {
        if (await kube.delete(resource, { name: MEMBER_GUARD })) found = true;
      }
      return !(await deniesProbe(kube));
    },
    SETTLE_MS,
  );
  if (gone) return found;
  throw new UserError(
    `the guard ${MEMBER_GUARD} is still in force; stop whatever restores it, and run this again`,
  );
}

/** The last step of a leave, since it lets `helm uninstall` go on to remove the hook's pod and rights. */
export async function removeUninstallGuard(kube: Kube): Promise<void> {
  for (const resource of [POLICY_BINDINGS, POLICIES]) await kube.delete(resource, { name: UNINSTALL_GUARD });
}
