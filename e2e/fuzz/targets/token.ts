import { digestText } from "@fleetward/shared/data/digest";
import { UserError } from "@fleetward/shared/errors";
import { decodeToken, encodeToken } from "@fleetward/shared/link/join-token";
import { mutateBytes, mutateJson, nested } from "../mutate.ts";
import { SECRET, type Input, type Target } from "../target.ts";

const TOKENS = [
  { address: "hub.example:443", pin: "p".repeat(43), id: "abcdefghij", secret: SECRET },
  { address: "[::1]:8443", id: "0123456789", secret: SECRET },
];

/** With a true checksum, so that the contents are read. */
function sealed(contents: Input): string {
  const payload = Buffer.from(contents).toString("base64url");
  return `fw1.${payload}.${digestText(payload).slice(0, 8)}`;
}

export const joinToken: Target = {
  extremes: [
    () => "",
    () => ".".repeat(2048),
    () => `fw${"9".repeat(2000)}`,
    () => sealed("a".repeat(4 << 20)),
    () => sealed(nested(750)),
    () => sealed(JSON.stringify({ ...TOKENS[0], address: `${"é.".repeat(400)}:1` })),
  ],
  mutant(dice) {
    const token = dice.pick(TOKENS);
    return dice.oneIn(3) ? mutateBytes(dice, encodeToken(token)) : sealed(mutateJson(dice, token));
  },
  parse: (input) => decodeToken(input.toString()),
  refusals: [UserError],
  secrets: (input) => input.toString().match(/[-\w]{12}/g) ?? [],
};
