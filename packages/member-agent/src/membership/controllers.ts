import { setMaxListeners } from "node:events";
import { APPLIED_BINDINGS } from "@fleetward/shared/api/applied-binding";
import { messageOf } from "@fleetward/shared/errors";
import { keepGuard } from "@fleetward/shared/guard/keeper";
import type { Guard } from "@fleetward/shared/guard/policy";
import { awaitGuard } from "@fleetward/shared/guard/probe";
import { uninstallGuard } from "@fleetward/shared/guard/uninstall-guard";
import type { Credentials } from "@fleetward/shared/link/member-identity";
import { withLifts, type Lifts } from "@fleetward/shared/guard/unlocked";
import { unless } from "@fleetward/shared/kube/api-error";
import type { Runtime } from "@fleetward/shared/runtime/ports";
import { backoff, pause } from "@fleetward/shared/runtime/wait";
import { startWorkloads } from "../apply/workloads.ts";
import type { RecordsOptions } from "../bindings/records.ts";
import type { Consent } from "../inventory/consent.ts";
import { asMember } from "../link/as-member.ts";
import { watchFacts } from "../link/facts.ts";
import type { MemberPorts } from "../link/ports.ts";
import type { SessionOptions } from "../link/session.ts";
import { storedLifts } from "../unlock/period.ts";

export interface ControllersOptions extends MemberPorts, RecordsOptions {
  kubernetesVersion: string;
  guard: Guard;
  consent: Consent;
  credentials: () => Credentials;
  /** Asked before each write to the guard. */
  mayWriteGuard: () => Promise<boolean>;
  /** Told why the member is not ready, or undefined when it is. */
  onProblem: (problem: string | undefined) => void;
}

export interface Controllers {
  /** What a link needs, once it is loaded. Undefined if they were ended first. */
  ready: Promise<SessionOptions | undefined>;
  /** Drops all that the hub has sent, and ends every write, those under way too. It undoes nothing. */
  end: () => void;
}

/** Gives undefined only when the signal is aborted. */
async function persist<T>(
  { clock, signal }: Runtime,
  action: () => Promise<T>,
  onFailure: (cause: string) => void,
): Promise<T | undefined> {
  for (let attempt = 1; !signal.aborted; attempt++) {
    try {
      return await action();
    } catch (error) {
      if (!signal.aborted) onFailure(messageOf(error));
    }
    await pause(clock, backoff(clock, attempt, 500, 10_000), signal);
  }
  return undefined;
}

function streamsOf({
  streams,
  credentials,
  clock,
  namespace,
}: ControllersOptions): SessionOptions["streams"] {
  if (!streams) return undefined;
  return {
    ...streams,
    agentNamespace: namespace,
    dial(id, signal) {
      const hub = credentials();
      return asMember(clock, hub, (bearer) => streams.dial(hub, bearer, id, signal));
    },
  };
}

/** Starts all that writes to a member's cluster: the guard, and the placed objects with their records. */
export function startControllers(options: ControllersOptions): Controllers {
  const { guard, clock, log, onProblem } = options;
  const ending = new AbortController();
  const signal = AbortSignal.any([options.signal, ending.signal]);
  setMaxListeners(0, signal);
  // A client of its own, so that the signal also ends the writes that are under way.
  const kube = options.kubeUntil(signal);
  const ports = { kube, clock, log, signal };
  const facts = watchFacts(ports, options.kubernetesVersion);
  const guarded = Promise.withResolvers<void>();
  const guardTried = Promise.withResolvers<void>();

  let lifts: Lifts | undefined;
  let replaceGuard: ((newer: Guard) => void) | undefined;

  function onLifts(latest: Lifts): void {
    lifts = latest;
    replaceGuard?.(withLifts(guard, lifts));
  }

  /** The first version has the stored unlocks too, so that a restart does not lock an engineer out for a moment. */
  async function keepMemberGuard(keeper: Parameters<typeof keepGuard>[1]): Promise<void> {
    const first = lifts ?? storedLifts((await unless([404], kube.list(APPLIED_BINDINGS))) ?? [], options.hub);
    replaceGuard = await keepGuard(withLifts(guard, first), keeper);
    onLifts(lifts ?? first);
  }

  function onGuard(cause: string | undefined): void {
    const problem = cause && `the guard is not in force: ${cause}`;
    facts.setGuardProblem(problem);
    if (!signal.aborted) onProblem(problem);
    guardTried.resolve();
  }

  async function raiseGuard(): Promise<void> {
    let proven = false;
    const onRepair = (cause: string | undefined): void => {
      if (proven) onGuard(cause);
    };
    const keeper = { ...ports, mayWrite: options.mayWriteGuard };
    await persist(ports, () => keepGuard(uninstallGuard(options.namespace), keeper), onGuard);
    await persist(ports, () => keepMemberGuard({ ...keeper, onRepair }), onGuard);
    await persist(ports, () => awaitGuard(ports, signal), onGuard);
    if (signal.aborted) return guardTried.resolve();
    proven = true;
    log.info("the guard is in force");
    onGuard(undefined);
    guarded.resolve();
  }

  async function load(): Promise<SessionOptions | undefined> {
    const workloads = await persist(
      ports,
      () => startWorkloads({ ...options, ...ports }, guarded.promise, onLifts),
      (cause) => log.warn(`cannot discover the cluster's kinds: ${cause}`),
    );
    // A member whose guard fails still talks to the hub, to say so. It applies nothing.
    await guardTried.promise;
    if (!workloads || signal.aborted) return undefined;
    facts.followApis(workloads.catalog);
    return { ...workloads, kube, clock, log, facts, consent: options.consent, streams: streamsOf(options) };
  }

  void raiseGuard();
  return { ready: load(), end: () => ending.abort() };
}
