/** What a state, a reason or a condition's type says by its words. */
export type Tone = "good" | "bad" | "busy";

const MAX_LENGTH = 100;

function words(list: string): Set<string> {
  return new Set(list.trim().split(/\s+/));
}

const BAD = words(`
  aborted backoff blocked broken cannot conflict conflicted conflicts corrupted crash crashed crashing critical
  degraded denied disconnected err error errored errors exceeded exception expired fail failed failing failure
  failures fatal faulted faulty forbidden inconsistent insufficient invalid lost misconfigured mismatch missing
  noncompliant offline refused rejected stalled stuck terminal timeout unable unauthorized unavailable unhealthy
  unreachable unready unrecoverable unschedulable unsuccessful unsupported`);
const GOOD = words(`
  accepted active admitted adopted applied approved available bound complete completed compliant configured connected created
  deployed established found green healthy initialized installed ok online programmed provisioned reachable ready
  reconciled registered resolved running scheduled stable succeeded success successful synced synchronized valid validated`);
const BUSY = words(`
  applying bootstrapping building configuring creating deleting deploying initialising initializing installing
  issuing migrating pending preparing processing progress progressing provisioning queued reconciling recovering
  restarting restoring scaling starting stopping syncing terminating updating upgrading waiting`);
const NEGATIONS = words("no non not without");

/** The words of `CamelCase`, `SNAKE_CASE` or plain text, in lower case. A prefix such as `example.com/` is left out. */
export function wordsOf(text: unknown): string[] {
  if (typeof text !== "string") return [];
  const name = text.slice(0, MAX_LENGTH).replace(/^[a-z0-9.-]+\//, "");
  return (name.match(/BackOff|TimedOut|[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) =>
    word === "TimedOut" ? "timeout" : word.toLowerCase(),
  );
}

/** Bad outranks busy, and busy outranks good. `NotReady` is bad, and `NoErrors` is good. */
export function toneOf(text: unknown): Tone | undefined {
  const all = wordsOf(text);
  const tones = all.map((word, at): Tone | undefined => {
    const negated = NEGATIONS.has(all[at - 1] ?? "");
    if (BAD.has(word)) return negated ? "good" : "bad";
    if (GOOD.has(word)) return negated ? "bad" : "good";
    return BUSY.has(word) && !negated ? "busy" : undefined;
  });
  return (["bad", "busy", "good"] as const).find((tone) => tones.includes(tone));
}

export function mentions(text: unknown, pattern: RegExp): boolean {
  return wordsOf(text).some((word) => pattern.test(word));
}
