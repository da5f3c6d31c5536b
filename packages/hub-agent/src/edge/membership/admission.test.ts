import type { StoredToken } from "@fleetward/shared/api/join-secret";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { expect, test } from "vitest";
import type { Refusal } from "./refusal.ts";
import { checkAdmission } from "./admission.ts";

const caller = { tokenId: "0123456789", secret: "s", clusterId: "c", publicKey: "k", proof: "p" };

function outcome(name: string, terms: Partial<StoredToken>, existing?: MemberCluster["spec"]): string {
  const token = {
    id: caller.tokenId,
    name: "*",
    hash: "h",
    expires: "2999-01-01T00:00:00Z",
    uses: 1,
    labels: {},
    usedBy: [],
    ...terms,
  };
  const member = existing && {
    apiVersion: "fleetward.dev/v1",
    kind: "MemberCluster",
    metadata: { name, labels: { env: "prod" } },
    spec: existing,
  };
  try {
    checkAdmission({ ...caller, name }, token, member, (member ? [member] : []).values(), Date.UTC(2030, 0));
    return "admitted";
  } catch (error) {
    return (error as Refusal).reason;
  }
}

test.each([
  ["eu-1", "eu-1", "admitted"],
  ["eu-1", "eu-10", "NameNotAllowed"],
  ["eu-1", "x-eu-1", "NameNotAllowed"],
  ["eu-*", "eu-10", "admitted"],
  ["eu-*", "us-1", "NameNotAllowed"],
  ["eu-?", "eu-10", "NameNotAllowed"],
  ["*", "us-1", "admitted"],
])("a token for %s, used as %s: %s", (pattern, name, expected) => {
  expect(outcome(name, { name: pattern })).toBe(expected);
});

test("a token tells nothing of whether a name outside it is taken", () => {
  expect(outcome("us-1", { name: "eu-*" }, { clusterId: "other", publicKey: "other" })).toBe(
    "NameNotAllowed",
  );
});

test("a token for a name does not displace its existing, even with the existing's cluster id", () => {
  for (const clusterId of ["other", caller.clusterId])
    expect(outcome("eu-1", { name: "eu-1" }, { clusterId, publicKey: "other" })).toBe("NameTaken");
});

test("a use that was reserved under one name cannot be spent on another, or again after a removal", () => {
  const use = { name: "eu-1", publicKey: caller.publicKey, joined: false };
  expect(outcome("eu-1", { name: "eu-*", usedBy: [use] })).toBe("admitted");
  expect(outcome("eu-2", { name: "eu-*", usedBy: [use] })).toBe("TokenUsed");
  expect(outcome("eu-1", { name: "eu-*", usedBy: [{ ...use, joined: true }] })).toBe("TokenUsed");
});

test.each([
  ["names it", { name: "eu-1" }, "admitted"],
  ["is for a pattern", { name: "eu-*" }, "NameNotAllowed"],
  ["is for any name", { name: "*" }, "NameNotAllowed"],
  ["is for a pattern's declared members", { name: "eu-*", declared: true }, "admitted"],
  ["is for other declared members", { name: "us-*", declared: true }, "NameNotAllowed"],
  ["repeats a label and adds one", { name: "eu-1", labels: { env: "prod", rack: "7" } }, "admitted"],
  ["contradicts a label", { name: "eu-1", labels: { env: "dev" } }, "NameNotAllowed"],
  ["gives a label no value", { name: "eu-1", labels: { env: "" } }, "NameNotAllowed"],
])("a declared member, and a token that %s", (_what, terms, expected) => {
  expect(outcome("eu-1", terms, {})).toBe(expected);
});

test("a token for declared members admits no other name, and displaces none that has joined", () => {
  const terms = { name: "eu-*", declared: true };
  expect(outcome("eu-1", terms)).toBe("NameNotAllowed");
  expect(outcome("eu-1", terms, { clusterId: "other", publicKey: "other", declaration: {} })).toBe(
    "NameTaken",
  );
});
