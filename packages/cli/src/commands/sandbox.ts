import { checkClusterNames, HUB, MAX_MEMBERS, numberedMembers } from "@fleetward/sandbox/layout/names";
import type { Sandbox } from "@fleetward/sandbox/sandbox";
import { messageOf, UserError } from "@fleetward/shared/errors";
import { type Command, InvalidArgumentError, Option } from "commander";
import { wholeNumber } from "../flags/values.ts";

const DEFAULT_DIR = ".sandbox";
const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

interface Place {
  dir: string;
}

interface UpFlags extends Place {
  members: number;
  names?: string[];
}

export function addSandboxCommands(program: Command): void {
  const sandbox = program.command("sandbox").description("run a local fleet on real Kubernetes API servers");
  const add = (usage: string, hidden = false): Command =>
    sandbox
      .command(usage, { hidden })
      .option("--dir <folder>", "where the sandbox keeps its files", parseDir, DEFAULT_DIR);

  add("up")
    .description("start a hub and members with simulated nodes, and leave them running")
    .addOption(
      new Option("--members <count>", "how many members to start")
        .argParser(wholeNumber(0, MAX_MEMBERS))
        .default(2),
    )
    .addOption(new Option("--names <a,b>", "the members' names").argParser(parseNames).conflicts("members"))
    .action(up);
  add("down").description("end the sandbox's processes and remove its files").action(down);
  add("stop <name>").description('kill the agent of "hub" or of a member').action(stop);
  add("start <name>")
    .description('start the agent of "hub" or of a member, as its Deployment now says')
    .action(start);
  add("publish <folder> [version]")
    .description("put a Helm chart in a repository that the sandbox's hub may use, and print its address")
    .action(publish);
  // `publish` runs this in the background.
  add("serve-charts", true).action(async ({ dir }: Place) => {
    const { ChartRepository } = await import("@fleetward/sandbox/charts/repository");
    await new ChartRepository((await open(dir)).layout).serve();
  });
  // `up` runs this in the background.
  add("simulate", true).action(async ({ dir }: Place) => {
    const { runSimulator } = await import("@fleetward/sandbox/nodes/simulator");
    await runSimulator(dir);
  });
}

function parseDir(text: string): string {
  if (text === "") throw new InvalidArgumentError("Name a folder.");
  return text;
}

function parseNames(text: string): string[] {
  const names = text.split(",").map((name) => name.trim());
  try {
    checkClusterNames([HUB, ...names]);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
  return names;
}

async function open(dir: string): Promise<Sandbox> {
  return (await import("@fleetward/sandbox/sandbox")).Sandbox.open(dir);
}

async function up({ dir, members, names }: UpFlags): Promise<void> {
  const { startFleet } = await import("@fleetward/sandbox/fleet");
  const { describeSandbox } = await import("@fleetward/sandbox/guide");
  const interrupt = new AbortController();
  const abort = (): void => interrupt.abort();
  for (const signal of INTERRUPTS) process.on(signal, abort);
  try {
    const sandbox = await startFleet({
      dir,
      members: names ?? numberedMembers(members),
      progress: (message) => console.error(message),
      signal: interrupt.signal,
    });
    // An interrupt that came during the last step found nothing left to cut short.
    if (interrupt.signal.aborted) await sandbox.down();
    interrupt.signal.throwIfAborted();
    sandbox.keep();
    process.stdout.write(describeSandbox(sandbox, dir === DEFAULT_DIR));
  } catch (error) {
    throw interrupt.signal.aborted ? new UserError("interrupted; nothing was left running") : error;
  } finally {
    for (const signal of INTERRUPTS) process.off(signal, abort);
  }
}

async function down({ dir }: Place): Promise<void> {
  const sandbox = await open(dir);
  await sandbox.down();
  console.log(`The sandbox in ${sandbox.dir} is gone.`);
}

async function stop(name: string, { dir }: Place): Promise<void> {
  await (await open(dir)).agent(name).stop("SIGKILL");
  console.log(`The agent of ${name} is stopped.`);
}

async function start(name: string, { dir }: Place): Promise<void> {
  const agent = (await open(dir)).agent(name);
  // A member may have left, or its hub may be down, and then it runs without becoming ready.
  if (!agent.process.running) await agent.start({ until: agent.role === "hub" ? "ready" : "healthy" });
  console.log(`The agent of ${name} is running. It logs to ${agent.process.logFile}`);
}

async function publish(folder: string, version: string | undefined, { dir }: Place): Promise<void> {
  const { publishChart } = await import("@fleetward/sandbox/publish");
  console.log((await publishChart(await open(dir), folder, version)).url);
}
