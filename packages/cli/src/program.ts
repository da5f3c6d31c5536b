import { VERSION } from "@fleetward/shared/version";
import { Command } from "commander";
import { addDashboardCommand } from "./commands/dashboard.ts";
import { addHubCommands } from "./commands/hub.ts";
import { addInstallationCommands } from "./commands/installation.ts";
import { addInventoryCommands } from "./commands/inventory.ts";
import { addLogsCommand } from "./commands/logs.ts";
import { addMemberCommands } from "./commands/member.ts";
import { addPackCommand } from "./commands/pack.ts";
import { addPlacementCommands } from "./commands/placement.ts";
import { addSandboxCommands } from "./commands/sandbox.ts";
import { addSuspendCommands } from "./commands/standstill.ts";
import { addTokenCommands } from "./commands/token.ts";
import { parseNamespace, parseNonEmpty } from "./flags/values.ts";
import { errorLine } from "./terminal/failure.ts";

/** The command tree. Its files load heavy modules inside their actions, so that each run pays for its own. */
export function createProgram(): Command {
  const program = new Command("fleetward")
    .description("Run one set of Kubernetes objects on many clusters.")
    .option("--kubeconfig <file>", "the kubeconfig (default: KUBECONFIG, then ~/.kube/config)", parseNonEmpty)
    .option("--context <name>", "the kubeconfig's context", parseNonEmpty)
    .option("-n, --namespace <name>", "the namespace of the placements, or of the agent", parseNamespace)
    .version(VERSION, "--version", "print the version")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(errorLine(text.replace(/^error: /, ""))) })
    .exitOverride();
  addPlacementCommands(program);
  addSuspendCommands(program);
  addLogsCommand(program);
  addInventoryCommands(program);
  addPackCommand(program);
  addDashboardCommand(program);
  addTokenCommands(program);
  addMemberCommands(program);
  addHubCommands(program);
  addSandboxCommands(program);
  addInstallationCommands(program);
  return program;
}
