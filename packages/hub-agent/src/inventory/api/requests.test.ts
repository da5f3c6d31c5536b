import { StatusError } from "@fleetward/shared/kube/status-error";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Recent } from "./recent.ts";
import { parseRequest } from "./route.ts";
import { parseFieldSelector, parseFilters, parseLabelSelector } from "./selectors.ts";

const refusal = (code) => expect.objectContaining({ code });

test.each([
  [" ", []],
  [
    "a=1,x.io/b == 2",
    [
      ["a", "In", "1"],
      ["x.io/b", "In", "2"],
    ],
  ],
  [
    "a!=,b=",
    [
      ["a", "NotIn", ""],
      ["b", "In", ""],
    ],
  ],
  [
    "a in (1, 2), b notin(3),c",
    [
      ["a", "In", "1", "2"],
      ["b", "NotIn", "3"],
      ["c", "Exists"],
    ],
  ],
  [
    "!a,in in (in)",
    [
      ["a", "DoesNotExist"],
      ["in", "In", "in"],
    ],
  ],
  [
    "a>1,a<5",
    [
      ["a", "Gt", "1"],
      ["a", "Lt", "5"],
    ],
  ],
])("reads the label selector %j", (text, expected) => {
  expect(parseLabelSelector(text).map(({ key, operator, values }) => [key, operator, ...values])).toEqual(
    expected,
  );
});

test.each([
  "a in (1",
  "a in 1",
  "a=1,",
  "=1",
  "a=b=c",
  "!a=1",
  "a b",
  "a>x",
  "a='",
  "a,".repeat(20) + "a",
  "a".repeat(5000),
])("refuses the label selector (%#)", (text) => expect(() => parseLabelSelector(text)).toThrow(refusal(400)));

test.each(["a", "a..b=1", "=1", "a=b=c", "a=\\x", "a[0]=1", `${"a.".repeat(16)}a=1`])(
  "refuses the field selector %s",
  (text) => expect(() => parseFieldSelector(text)).toThrow(refusal(400)),
);

test("a field selector carries any escaped value", async () => {
  const term = fc.tuple(
    fc.constantFrom("=", "==", "!="),
    fc.string({ unit: fc.constantFrom("a", ",", "=", "\\", "!", " ") }),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(term, { maxLength: 5 }), async (terms) => {
      const text = terms.map(([sign, value]) => `a.b${sign}${value.replaceAll(/[\\,=]/g, "\\$&")}`).join();
      expect(parseFieldSelector(text)).toEqual(
        terms.map(([sign, value]) => ({ path: ["a", "b"], value, negated: sign === "!=" })),
      );
    }),
    { seed: 1 },
  );
});

test.each(["limit=-1", "limit=1e3", `name=${"a".repeat(513)}`])("refuses the query (%#)", (query) => {
  expect(() => parseFilters(new URLSearchParams(query))).toThrow(StatusError);
});

test.each([
  ["api/v1/namespaces/a", undefined, { plural: "namespaces", name: "a", namespace: undefined }],
  ["api/v1/namespaces/a/pods?watch=false", undefined, { plural: "pods", name: undefined, namespace: "a" }],
  ["members/m/apis/apps/v1/namespaces/a/deployments/b", "m", { apiVersion: "apps/v1", name: "b" }],
  ["members/m/apis/", "m", { to: "groups" }],
])("routes %s", (path, member, route) => {
  expect(parseRequest("GET", `/v1/inventory/${path}`)).toMatchObject({ member, route });
});

test.each([
  ["DELETE", "api/v1/pods", 405],
  ["GET", "api/v1/pods?watch=1", 405],
  ["GET", "api/v1/watch/pods", 405],
  ["GET", "api/v1/namespaces/a/pods/b/log", 405],
  ["GET", "api/v1/namespaces//pods", 404],
  ["GET", "api/apps%2Fv1/deployments", 404],
  ["GET", "members", 404],
  ["GET", "api/%", 400],
])("answers %s %s with %i", (method, path, code) => {
  expect(() => parseRequest(method, `/v1/inventory/${path}`)).toThrow(refusal(code));
});

test("remembered reviews expire, and the oldest gives way", () => {
  let now = 0;
  const recent = new Recent({ elapsed: () => now }, 2, 10);
  for (const key of ["a", "b", "c"]) {
    recent.set(key, now);
    now++;
  }
  expect(["a", "b", "c"].map((key) => recent.get(key))).toEqual([undefined, 1, 2]);
  now = 11;
  expect(["b", "c"].map((key) => recent.get(key))).toEqual([undefined, 2]);
});
