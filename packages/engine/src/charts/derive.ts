import { createHash } from "node:crypto";
import type { Call } from "@fleetward/shared/charts/tools";

const MAX_LENGTH = 4096;
const DIGITS = "0123456789";
const LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const ALPHABETS = new Map([
  ["randAlphaNum", LETTERS + DIGITS],
  ["randAlpha", LETTERS],
  ["randNumeric", DIGITS],
  ["randAscii", String.fromCharCode(...Array.from({ length: 95 }, (_, index) => 32 + index))],
]);

/** What a random function could have given, worked out from a secret seed. Undefined for any other function. */
export function derive({ name, args: [length] }: Call, seed: string): string | undefined {
  const bytes = (outputLength: number): Buffer =>
    createHash("shake256", { outputLength }).update(seed).digest();
  if (name === "uuidv4")
    return bytes(16)
      .toString("hex")
      .replace(/(.{8})(.{4}).(.{3}).(.{3})/, "$1-$2-4$3-8$4-");
  if (typeof length !== "number" || !Number.isInteger(length) || length < 1 || length > MAX_LENGTH)
    return undefined;
  if (name === "randBytes") return bytes(length).toString("base64");
  const [alphabet, drawn] = [ALPHABETS.get(name), bytes(4 * length)];
  return (
    alphabet &&
    Array.from({ length }, (_, i) => alphabet[drawn.readUInt32BE(4 * i) % alphabet.length]).join("")
  );
}
