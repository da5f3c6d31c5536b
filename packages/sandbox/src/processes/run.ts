import { spawn } from "node:child_process";
import { basename } from "node:path";
import { text } from "node:stream/consumers";
import { messageOf, UserError } from "@fleetward/shared/errors";

export interface RunOptions {
  input?: string;
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

export interface Outcome {
  /** Null when a signal ended the program. */
  status: number | null;
  stdout: string;
  stderr: string;
}

/** Runs a program to its end, without a shell. A non-zero exit status is an outcome, not an error. */
export async function attempt(program: string, args: string[], options: RunOptions = {}): Promise<Outcome> {
  const child = spawn(program, args, { env: { ...process.env, ...options.env }, signal: options.signal });
  // A program may exit without reading its input. Its exit status tells the story, not the broken pipe.
  child.stdin.on("error", () => undefined).end(options.input);
  const closed = new Promise<number | null>((resolve, reject) => {
    child.on("close", resolve).on("error", reject);
  });
  const [status, stdout, stderr] = await Promise.all([closed, text(child.stdout), text(child.stderr)]);
  return { status, stdout, stderr };
}

/** Returns a program's output, or throws its complaint. The arguments may hold a token, so they stay out of it. */
export async function run(program: string, args: string[], options: RunOptions = {}): Promise<string> {
  const { status, stdout, stderr } = await attempt(program, args, options);
  if (status === 0) return stdout;
  throw new UserError(`${basename(program)} failed: ${messageOf(stderr || stdout)}`);
}
