import * as fc from "fast-check";
import { expect, test } from "vitest";
import { audiencesNaming, userNamedBy } from "./inventory-identity.ts";

const text = fc.oneof(fc.string(), fc.constantFrom("user:root", "group:a b", "https://idp.example/#me"));

test("a token's audiences give back the user whom they name", async () => {
  const users = fc.record({
    username: text.filter(Boolean),
    uid: text,
    groups: fc.array(text),
    extra: fc.dictionary(fc.stringMatching(/^[a-z./]+$/), fc.array(text, { minLength: 1 })),
  });
  await fc.assert(
    fc.property(users, (user) => {
      expect(userNamedBy(audiencesNaming(user))).toEqual(user);
    }),
    { seed: 1 },
  );
});

const ann = audiencesNaming({ username: "ann", groups: ["ops"] });

test.each([
  ["no user", ["inventory.fleetward.dev"]],
  ["two users", [...ann, "user:bob"]],
  ["the API server too", [...ann, "https://kubernetes.default.svc"]],
  ["no inventory", ann.slice(1)],
])("audiences with %s name nobody", (_name, audiences) => {
  expect(userNamedBy(audiences)).toBeUndefined();
});
