import { truncate } from "@fleetward/shared/errors";

/** A message may quote a value in part, or escaped, so any run of this many of its characters is masked. */
const RUN = 5;
const MAX_MESSAGE = 700;
const MASK = "***";

/** Helm's message on one line, without these texts. A long one keeps its end, which names the cause. */
export function redact(message: string, secrets: readonly string[]): string {
  const text =
    message.length > 8 * MAX_MESSAGE
      ? `${message.slice(0, MAX_MESSAGE)} ${message.slice(-7 * MAX_MESSAGE)}`
      : message;
  const forms = secrets.flatMap((secret) => [
    secret,
    Buffer.from(secret).toString("base64"),
    JSON.stringify(secret).slice(1, -1),
  ]);
  const all = forms.join("\0").toLowerCase();
  const hidden = new Set<number>();
  const hide = (from: number, length: number): void => {
    for (let at = from; at < from + length; at++) hidden.add(at);
  };
  for (let at = 0; at + RUN <= text.length; at++)
    if (all.includes(text.slice(at, at + RUN).toLowerCase())) hide(at, RUN);
  for (const short of new Set(forms.map((form) => form.trim()).filter((form) => form && form.length < RUN)))
    for (const { index } of text.matchAll(new RegExp(`(?<![\\w:./])${RegExp.escape(short)}(?![\\w/])`, "g")))
      hide(index, short.length);
  const masked = text.replaceAll(/[^]/g, (character, at: number) => (hidden.has(at) ? "\0" : character));
  const line = masked.replaceAll(/\0+/g, MASK).replaceAll(/\s+/g, " ").trim().replace(/\.$/, "");
  return line.length <= MAX_MESSAGE
    ? line
    : truncate(line, 200) + line.slice(200 - MAX_MESSAGE).toWellFormed();
}
