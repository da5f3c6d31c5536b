import { setMaxListeners } from "node:events";
import type { HubOptions } from "@fleetward/hub-agent/agent";
import type { Side } from "@fleetward/shared/api/crds";
import { HUB_NAMESPACE, MEMBER_NAMESPACE } from "@fleetward/shared/api/names";
import { DEFAULT_EXEMPTIONS, type Exemptions } from "@fleetward/shared/guard/policy";
import { Option, type Command } from "commander";
import type { GlobalFlags } from "../cluster/flags.ts";
import { collectNonEmpty, parseListenAddress } from "./values.ts";

/** How long an agent may take to wind down before its process ends all the same. */
const STOP_MS = 5000;
const DEFAULT_NAMESPACE = { hub: HUB_NAMESPACE, member: MEMBER_NAMESPACE };

interface AgentFlags extends GlobalFlags {
  healthListen: string;
  logLevel: string;
  installCrds: boolean;
  exemptUser?: string[];
  exemptGroup?: string[];
}

/** What both agents are started with. */
type AgentSettings = Pick<HubOptions, "cluster" | "namespace" | "exemptions" | "log" | "signal"> &
  Pick<AgentFlags, "healthListen" | "installCrds">;

export function withAgentOptions(command: Command): Command {
  const exempt = "who passes the guards; repeatable, replaces the default list, and may end in *";
  return command
    .option(
      "--health-listen <host:port>",
      "where to serve /healthz, /readyz and /metrics",
      parseListenAddress,
      "0.0.0.0:8080",
    )
    .addOption(
      new Option("--log-level <level>", "the least level to log")
        .choices(["debug", "info", "warn", "error"])
        .default("info"),
    )
    .option("--no-install-crds", "use the CRDs that are there; `fleetward crds` prints them")
    .option("--exempt-user <user>", `a user ${exempt}`, collectNonEmpty)
    .option("--exempt-group <group>", `a group ${exempt}`, collectNonEmpty);
}

export function exemptionsOf({ exemptUser, exemptGroup }: AgentFlags): Exemptions {
  return { users: exemptUser ?? DEFAULT_EXEMPTIONS.users, groups: exemptGroup ?? DEFAULT_EXEMPTIONS.groups };
}

/** Runs an agent until SIGTERM or SIGINT. */
export async function runAgent(
  name: Side,
  command: Command,
  run: (settings: AgentSettings) => Promise<void>,
): Promise<void> {
  const flags = command.optsWithGlobals<AgentFlags>();
  const { kubeconfig, context, namespace = DEFAULT_NAMESPACE[name], healthListen, installCrds } = flags;
  const stop = new AbortController();
  const { signal } = stop;
  // Every watch, queue and request of the agent listens to this one signal.
  setMaxListeners(0, signal);
  const shutDown = (): void => {
    stop.abort();
    setTimeout(() => process.exit(), STOP_MS).unref();
  };
  process.on("SIGTERM", shutDown).on("SIGINT", shutDown);
  const { keepHeapSmall, stayLean } = await import("@fleetward/shared/runtime/heap");
  const { systemClock } = await import("@fleetward/shared/runtime/clock");
  keepHeapSmall(systemClock);
  if (name === "member") stayLean(systemClock);
  const log = (await import("@fleetward/shared/runtime/log")).createLog(name, flags.logLevel);
  try {
    const exemptions = exemptionsOf(flags);
    await run({
      cluster: { kubeconfig, context },
      namespace,
      healthListen,
      installCrds,
      exemptions,
      log,
      signal,
    });
  } catch (error) {
    // Being stopped cuts requests short, and that is no failure.
    if (!signal.aborted) throw error;
  } finally {
    shutDown();
  }
}
