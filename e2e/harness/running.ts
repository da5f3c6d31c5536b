import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect } from "vitest";
import { eventually } from "./waiting.ts";

/** A program that goes on until it is disposed of, such as `kubectl logs -f`, and what it has printed. */
export class Running implements AsyncDisposable {
  output = "";
  /** Undefined while it runs, and null if a signal ended it. */
  status: number | null | undefined;
  readonly #stop: () => Promise<unknown>;

  constructor(program: string, args: string[], env: NodeJS.ProcessEnv = process.env) {
    const child = spawn(program, args, { env, stdio: ["ignore", "pipe", "pipe"] });
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding("utf8").on("data", (text) => (this.output += text));
    const closed = once(child, "close").then(([status]) => (this.status = status));
    this.#stop = () => (child.kill(), closed);
  }

  prints(text: string | RegExp, timeoutMs?: number): Promise<void> {
    return eventually(() => expect(this.output).toMatch(text), timeoutMs);
  }

  ends(): Promise<void> {
    return eventually(() => expect(this.status, this.output).toBeDefined());
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#stop();
  }
}
