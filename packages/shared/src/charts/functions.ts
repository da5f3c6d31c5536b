// Helm's template functions whose result differs from one run to the next.

export interface Generator {
  arity: number;
  result: "text" | "certificate" | "number" | "time";
  /** The arguments that a kept result must have been made from. A password outlives a change of its length. */
  dependsOn: readonly number[];
  /** The argument that is a CA. */
  authority?: number;
}

const RANDOM: Generator = { arity: 1, result: "text", dependsOn: [] };

function derived(arity: number, result: Generator["result"] = "text"): Generator {
  return { arity, result, dependsOn: [0, 1].slice(0, arity) };
}

/** It depends on all but its lifetime. */
function certificate(arity: number, days: number, authority?: number): Generator {
  const dependsOn = Array.from({ length: arity }, (_, index) => index).filter((index) => index !== days);
  return { arity, result: "certificate", dependsOn, authority };
}

export const GENERATORS: ReadonlyMap<string, Generator> = new Map([
  ["randAlphaNum", RANDOM],
  ["randAlpha", RANDOM],
  ["randAscii", RANDOM],
  ["randNumeric", RANDOM],
  ["randBytes", RANDOM],
  ["uuidv4", { ...RANDOM, arity: 0 }],
  ["now", derived(0, "time")],
  ["randInt", derived(2, "number")],
  ["shuffle", derived(1)],
  ["bcrypt", derived(1)],
  ["htpasswd", derived(2)],
  ["encryptAES", derived(2)],
  ["genPrivateKey", derived(1)],
  ["genCA", certificate(2, 1)],
  ["genCAWithKey", certificate(3, 1)],
  ["genSelfSignedCert", certificate(4, 3)],
  ["genSelfSignedCertWithKey", certificate(5, 3)],
  ["genSignedCert", certificate(5, 3, 4)],
  ["genSignedCertWithKey", certificate(6, 3, 4)],
]);
