import type { Agent } from "@fleetward/sandbox/agents/agent";

const RESTART_MS = 500;
const HAS_STARTED = /the hub agent is ready|started on Kubernetes/;

type Launch = Awaited<ReturnType<Agent["launcher"]>>;

/** An agent's process. One that cannot start, as when its API server is down, is tried again. Any other exit is a crash. */
export class Pod implements Disposable {
  readonly #agent: Agent;
  readonly #launch: Launch;
  readonly #timer = setInterval(() => void this.#retry(), RESTART_MS);
  /** Undefined while it is meant to be down. */
  #run: { args: string[]; logStart: number } | undefined;

  constructor(agent: Agent, launch: Launch) {
    this.#agent = agent;
    this.#launch = launch;
  }

  /** The last words of an agent that has crashed. */
  get crash(): string | undefined {
    const { process } = this.#agent;
    if (!this.#run || process.running) return undefined;
    const log = process.log().slice(this.#run.logStart).trimEnd();
    const last = log.split("\n").at(-1) ?? "";
    return HAS_STARTED.test(log) || !last.startsWith("error: ")
      ? `crashed: ${process.name}: ${last}`
      : undefined;
  }

  start(args: string[] = []): Promise<void> {
    this.#run = { args, logStart: this.#agent.process.log().length };
    return this.#launch(args);
  }

  async kill(): Promise<void> {
    const { crash } = this;
    if (crash) throw new Error(crash);
    this.#run = undefined;
    await this.#agent.stop("SIGKILL");
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
  }

  async #retry(): Promise<void> {
    if (this.#run && !this.#agent.process.running && !this.crash) await this.start(this.#run.args);
  }
}
