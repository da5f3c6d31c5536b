import { VERSION } from "@fleetward/shared/version";
import { Command } from "commander";
import { addApproveCommand } from "./commands/approve.ts";
import { addCrdsCommand } from "./commands/crds.ts";
import { addDashboardCommand } from "./commands/dashboard.ts";
import { addDoctorCommand } from "./commands/doctor.ts";
import { addHubCommands } from "./commands/hub.ts";
import { addInventoryCommands } from "./commands/inventory.ts";
import { addMemberCommands } from "./commands/member.ts";
import { addPackCommand } from "./commands/pack.ts";
import { addPreviewCommands } from "./commands/preview.ts";
import { addRolloutCommands } from "./commands/rollout.ts";
import { addSandboxCommands } from "./commands/sandbox.ts";
import { addSchedulingCommands } from "./commands/scheduling.ts";
import { addStatusCommand } from "./commands/status.ts";
import { addTokenCommands } from "./commands/token.ts";
import { addVersionCommand } from "./commands/version.ts";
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
  addStatusCommand(program);
  addApproveCommand(program);
  addRolloutCommands(program);
  addSchedulingCommands(program);
  addPreviewCommands(program);
  addInventoryCommands(program);
  addPackCommand(program);
  addDashboardCommand(program);
  addTokenCommands(program);
  addMemberCommands(program);
  addHubCommands(program);
  addSandboxCommands(program);
  addDoctorCommand(program);
  addCrdsCommand(program);
  addVersionCommand(program);
  return program;
}
