import { spawn } from "node:child_process";
import { Socket } from "node:net";

/**
 * Arranges for `command` to run when this process ends, however it ends, and returns a function that calls
 * that off. A shell waits on a pipe from us: a line dismisses it, and the pipe closing sets it to work.
 */
export function onOwnerExit(command: string[]): () => void {
  const shell = spawn("sh", ["-c", 'read -r _ || exec "$@"', "sh", ...command], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  shell.unref();
  if (shell.stdin instanceof Socket) shell.stdin.unref();
  shell.stdin.on("error", () => undefined);
  return () => shell.stdin.end("\n");
}
