import { expect, test } from "vitest";
import { encodeSecretData } from "../kube/resource.ts";
import { hashSecret, joinSecret, readJoinSecret } from "./join-secret.ts";

const terms = {
  name: "eu-*",
  hash: hashSecret("s"),
  expires: "2030-01-01T00:00:00.000Z",
  uses: 2,
  labels: { env: "prod" },
};
const secret = joinSecret("0123456789", "hub", terms);
const withData = (data) => ({ ...secret, data: { ...secret.data, ...encodeSecretData(data) } });

test("a stored token reads back, with the uses that the hub recorded", () => {
  const usedBy = [{ name: "eu-1", publicKey: "key", joined: true }];
  expect(readJoinSecret(secret)).toEqual({ id: "0123456789", ...terms, usedBy: [] });
  expect(readJoinSecret(withData({ usedBy: JSON.stringify(usedBy) }))).toMatchObject({ usedBy });
});

test("a token that was stored without a name admits any", () => {
  const data = encodeSecretData({ token: JSON.stringify({ ...terms, name: undefined }) });
  expect(readJoinSecret({ ...secret, data })).toEqual({ id: "0123456789", ...terms, name: "*", usedBy: [] });
});

test("a named token is not stored where a hub that ignores names would find it", () => {
  expect(secret.data).not.toHaveProperty("token");
});

test.each([
  ["terms that lack the name", withData({ terms: JSON.stringify({ ...terms, name: undefined }) })],
  ["no data", { ...secret, data: undefined }],
  ["no label", { ...secret, metadata: { name: secret.metadata.name } }],
  ["an expiry that is no time", withData({ terms: JSON.stringify({ ...terms, expires: "never" }) })],
  ["a damaged record of uses", withData({ usedBy: "[{" })],
])("a Secret with %s is no token", (_case, damaged) => {
  expect(readJoinSecret(damaged)).toBeUndefined();
});
