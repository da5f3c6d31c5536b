import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

/**
 * Tells a live process from any other that had or will have its pid, by the moment it started.
 * Undefined once it has exited, even if nobody has collected its exit status yet.
 */
export function identify(pid: number): string | undefined {
  try {
    return process.platform === "linux" ? fromProcfs(pid) : fromPs(pid);
  } catch {
    return undefined;
  }
}

function fromProcfs(pid: number): string | undefined {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  // Fields are counted from the end of the program's name, which may hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const [state, threads, startTick] = [fields[0], fields[17], fields[19]];
  // The first thread turns zombie while the others may still hold the process's sockets.
  if (state === "Z" && Number(threads) <= 1) return undefined;
  return `${readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()}/${startTick}`;
}

function fromPs(pid: number): string | undefined {
  const line = execFileSync("ps", ["-o", "state=", "-o", "lstart=", "-p", String(pid)], {
    encoding: "utf8",
    env: { PATH: process.env.PATH, LC_ALL: "C", TZ: "UTC" },
  }).trim();
  return line.startsWith("Z") ? undefined : line.replace(/^\S+\s+/, "");
}
