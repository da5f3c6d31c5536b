import { describePlacement } from "@fleetward/shared/api/placement";
import { counted } from "@fleetward/shared/data/plural";
import { messageOf, UserError } from "@fleetward/shared/errors";
import { parseNameKey, PODS } from "@fleetward/shared/kube/resource";
import { systemClock } from "@fleetward/shared/runtime/clock";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import type { Kube } from "@fleetward/shared/runtime/ports";
import { pause } from "@fleetward/shared/runtime/wait";
import type { GlobalFlags } from "../cluster/flags.ts";
import { resolveOnHub } from "../cluster/placements.ts";
import { GatewayReader, GatewayRefusal, type InventoryOptions } from "../inventory/gateway.ts";
import { readOne } from "../status/read.ts";
import { print, progress } from "../terminal/output.ts";
import { containersOf } from "./containers.ts";
import { followMember, type Following } from "./follow.ts";
import { PlacedWork } from "./placed-work.ts";

const MEMBERS_EVERY_MS = 3000;
const MEMBERS_AT_ONCE = 16;
const DEFAULT_TAIL = 20;

interface LogsFlags extends GlobalFlags, InventoryOptions {
  member?: string[];
  container?: string;
  follow?: boolean;
  previous?: boolean;
  tail?: number;
  since?: number;
  timestamps?: boolean;
}

/** The members that the placement is on, or undefined once it has gone from the hub and from all of them. */
async function membersOf(kube: Kube, key: string, flags: LogsFlags): Promise<string[] | undefined> {
  const { placements, bindings, partial } = await readOne(kube, key);
  if (placements.length + bindings.length === 0) return undefined;
  if (!partial)
    return bindings.map(({ spec }) => spec.member).filter((name) => flags.member?.includes(name) ?? true);
  if (flags.member) return flags.member;
  throw new UserError(
    "you may not list the placement's bindings, which name its members; name them with --member",
  );
}

function optionsOf(key: string, flags: LogsFlags): Following {
  const said = new Set<string>();
  const isClusterWide = parseNameKey(key).namespace === undefined;
  const tail = flags.tail ?? (flags.since === undefined ? DEFAULT_TAIL : undefined);
  return {
    clock: systemClock,
    isWanted: ({ name }) => name === (flags.container ?? name),
    backlog: {
      tailLines: tail?.toString(),
      sinceSeconds: flags.since ? String(flags.since / 1000) : undefined,
    },
    timestamps: flags.timestamps ?? false,
    print(member, { namespace, pod, name }, lines) {
      const prefix = [member, ...(isClusterWide ? [namespace] : []), pod, name].join("/");
      print(lines.map((line) => `[${prefix}] ${line.replace(/\r$/, "").replaceAll("\t", "    ")}`));
    },
    notice(message) {
      if (!said.has(message)) progress(message);
      said.add(message);
    },
    open: { count: 0 },
  };
}

/** Prints what has been written so far. It fails if any log could not be read, after printing all the others. */
async function printOnce(works: PlacedWork[], options: Following, previous: boolean): Promise<void> {
  const { isWanted, backlog, timestamps, notice } = options;
  const query = { ...backlog, timestamps: String(timestamps), previous: String(previous) };
  const { signal } = new AbortController();
  const failed = new Set<string>();
  let found = 0;
  await inParallel(works, MEMBERS_AT_ONCE, async (work) => {
    const fail = (error: unknown): [] => {
      failed.add(work.member);
      notice(`${work.member}: ${messageOf(error)}`);
      return [];
    };
    for (const container of (await work.list(PODS).catch(fail)).flatMap(containersOf).filter(isWanted)) {
      const about = `${work.member}/${container.pod}/${container.name}`;
      found++;
      try {
        if (!container.hasRun) notice(`${about} has no log yet: ${container.reason}`);
        else if (previous && container.restarts === 0) notice(`${about} has not restarted`);
        else
          for await (const lines of work.log(container, query, signal))
            options.print(work.member, container, lines);
      } catch (error) {
        fail(error);
      }
    }
  });
  if (failed.size > 0)
    throw new UserError(`cannot read the logs on ${counted(failed.size, "member")} of ${works.length}`);
  if (found === 0) notice("the placement has no such container on its members");
}

/** Follows the members that the placement is on, as they come and go. It fails only when they all refuse. */
async function follow(
  members: () => Promise<string[] | undefined>,
  workOn: (member: string) => PlacedWork,
  options: Following,
): Promise<void> {
  const followed = new Map<string, { stop: AbortController; failure?: unknown }>();
  const refused = new AbortController();
  const isRefusal = (failure: unknown): boolean =>
    failure instanceof GatewayRefusal && failure.status === 403;
  function start(member: string): void {
    const state: { stop: AbortController; failure?: unknown } = { stop: new AbortController() };
    followed.set(member, state);
    void followMember(workOn(member), options, state.stop.signal, (failure) => {
      const said = (one: unknown): string =>
        one instanceof UserError ? one.message : "the stream broke off; trying again";
      if (failure === undefined && state.failure !== undefined) progress(`${member}: following again`);
      if (failure !== undefined && (state.failure === undefined || said(failure) !== said(state.failure)))
        progress(`${member}: ${said(failure)}`);
      state.failure = failure;
      if (followed.values().every((one) => isRefusal(one.failure))) refused.abort();
    });
  }
  try {
    while (!refused.signal.aborted) {
      const names = await members().catch((error: unknown) => {
        options.notice(`cannot see where the placement runs: ${messageOf(error)}`);
        return [...followed.keys()];
      });
      if (!names) return progress("the placement is gone");
      for (const [member, { stop }] of followed)
        if (!names.includes(member) && followed.delete(member)) stop.abort();
      for (const member of names) if (!followed.has(member)) start(member);
      await pause(systemClock, MEMBERS_EVERY_MS, refused.signal);
    }
    throw new UserError("no member of the placement may be read");
  } finally {
    for (const { stop } of followed.values()) stop.abort();
  }
}

export async function showLogs(kube: Kube, name: string, flags: LogsFlags): Promise<void> {
  const key = await resolveOnHub(kube, name, flags);
  const members = (await membersOf(kube, key, flags)) ?? [];
  const missing = flags.member?.find((member) => !members.includes(member));
  if (missing)
    throw new UserError(`${describePlacement(key)} is not on ${missing}; see \`fleetward explain\``);
  if (members.length === 0) progress(`${describePlacement(key)} is on no member at present`);
  const gateway = new GatewayReader(kube, flags);
  await gateway.connect();
  const workOn = (member: string): PlacedWork => new PlacedWork(gateway, key, member);
  const options = optionsOf(key, flags);
  if (flags.previous || flags.follow === false)
    await printOnce(members.map(workOn), options, flags.previous ?? false);
  else await follow(() => membersOf(kube, key, flags), workOn, options);
}
