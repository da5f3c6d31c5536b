import { forcedAt, standstillOf } from "@fleetward/engine/standstill/standstill";
import { describePlacement } from "@fleetward/shared/api/placement";
import { MAX_FORCED } from "@fleetward/shared/api/standstill";
import { UserError } from "@fleetward/shared/errors";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { timestamp } from "@fleetward/shared/runtime/time";
import type { GlobalFlags } from "../cluster/flags.ts";
import { requireHub } from "../cluster/hub.ts";
import { AgentProbe } from "../cluster/lease.ts";
import { getPlacement, resolvePlacement } from "../cluster/placements.ts";
import { editSpec } from "../cluster/spec-edit.ts";
import { memberSubject } from "../members/edit.ts";
import { readOne } from "../status/read.ts";
import { print, progress } from "../terminal/output.ts";

interface ForceFlags extends GlobalFlags {
  for: number;
}

/** A deleted placement counts while its withdrawal waits. */
function keyOf(kube: Kube, text: string, flags: GlobalFlags): Promise<string> {
  return resolvePlacement(kube, text, flags, async (key) => {
    const { placements, bindings } = await readOne(kube, key);
    return placements.length + bindings.length > 0;
  });
}

export async function force(
  kube: Kube,
  name: string,
  text: string | undefined,
  flags: ForceFlags,
): Promise<void> {
  await requireHub(kube);
  const key = text === undefined ? undefined : await keyOf(kube, text, flags);
  const { now } = await new AgentProbe(kube).look();
  const [until, ends] = [timestamp(now + flags.for), flags.for === 0];
  const { object } = await editSpec(kube, memberSubject(name), (member) => {
    if (!member.spec.maintenance && !ends)
      throw new UserError(
        `${name} has no maintenance windows, so there is nothing to force; see \`fleetward member list\``,
      );
    const others = forcedAt(member, now).filter(({ placement }) => placement !== key);
    if (ends) return { forced: key !== undefined && others.length > 0 ? others : null };
    if (others.length >= MAX_FORCED)
      throw new UserError(`at most ${MAX_FORCED} placements can be forced on ${name} at a time; use --all`);
    return { forced: [...others, { placement: key, until }] };
  });
  const what = key === undefined ? "All changes" : `Changes to ${describePlacement(key)}`;
  const standstill = standstillOf(key ? await getPlacement(kube, key) : undefined, object, now, key);
  if (ends) return print([`${what} ${standstill ? "wait again" : "still go through"} on ${name}.`]);
  print([`${what} need no maintenance window on ${name} until ${until}.`]);
  if (standstill) progress(`warning: they still wait, since ${standstill.message}`);
}
