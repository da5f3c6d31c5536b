import { expect, test } from "vitest";
import { handshakeOf } from "./http.ts";
import { auditFields, parseMemberRequest } from "./request.ts";

const POD = "/api/v1/namespaces/shop/pods/web";

test.for([
  ["GET", "/apis/apps/v1?timeout=32s", false, { operation: "discovery", path: "/apis/apps/v1" }],
  ["GET", "/api/v1/pods", false, { verb: "list", namespace: undefined }],
  ["GET", "/api/v1/namespaces/shop/pods?watch=yes", false, { verb: "watch", namespace: "shop" }],
  ["GET", "/api/v1/namespaces/shop", false, { verb: "get", plural: "namespaces", namespace: "shop" }],
  ["GET", "/apis/example.com/v1/namespaces/shop", false, { verb: "get", namespace: undefined }],
  ["GET", `${POD}?watch=true`, false, { verb: "get", name: "web" }],
  ["GET", `${POD}/log`, false, { verb: "get", subresource: "log" }],
  ["GET", `${POD}/exec`, true, { verb: "create", subresource: "exec" }],
  ["POST", `${POD}/portforward`, true, { verb: "create", subresource: "portforward" }],
  ["GET", "/api/v1/nodes/a%3Fwatch=1", false, { path: "/api/v1/nodes/a%3Fwatch%3D1" }],
] as const)("reads %s %s", ([method, url, isUpgrade, expected]) => {
  expect(parseMemberRequest(method, url, isUpgrade)).toMatchObject(expected);
});

test.for([
  ["DELETE", POD, false, 405],
  ["POST", "/api/v1/namespaces/shop/pods", false, 405],
  ["PUT", `${POD}/exec`, true, 405],
  ["GET", `${POD}/exec`, false, 400],
  ["GET", `${POD}/log`, true, 400],
  ["GET", "/api/v1/pods?watch=true", true, 400],
  ["GET", `${POD}/attach`, true, 405],
  ["GET", `${POD}/proxy`, false, 405],
  ["GET", `${POD}/log/more`, false, 405],
  ["GET", "/api/v1/nodes/one/log", false, 405],
  ["GET", "/apis/example.com/v1/namespaces/shop/pods/web/exec", true, 405],
  ["POST", "/api/v1/namespaces/shop/serviceaccounts/default/token", false, 405],
  ["GET", "/api/v1/secrets", false, 403],
  ["GET", "/api/v1/namespaces/shop/%73ecrets/login", false, 403],
  ["GET", "/apis/example.com/v1/secrets", false, 403],
  ["GET", "/api/v1/Secrets", false, 404],
  ["GET", "/api/v1/watch/secrets", false, 404],
  ["GET", "/api/v1/proxy/nodes", false, 404],
  ["GET", "/api/v1/namespaces/shop/pods/../secrets", false, 404],
  ["GET", "/api/v1/namespaces/shop/pods/%2e%2e", false, 404],
  ["GET", "/api/v1/namespaces/shop/pods/..%2Fsecrets", false, 404],
  ["GET", "/api/v1/namespaces/shop/pods/%252e%252e", false, 404],
  ["GET", "/api/v1//secrets", false, 404],
  ["GET", "/api/v1/pods/%", false, 400],
  ["GET", "https://example.com/api/v1/pods", false, 404],
  ["GET", "/version/more", false, 404],
  ["GET", "/metrics", false, 404],
  ["GET", "/logs/", false, 404],
  ["GET", "/constructor", false, 404],
  ["GET", "/api/v1/pods?placement=a/b/c", false, 400],
] as const)("refuses %s %s (upgrade: %s)", ([method, url, isUpgrade, code]) => {
  expect(() => parseMemberRequest(method, url, isUpgrade)).toThrow(expect.objectContaining({ code }));
});

test("keeps only the parameters that an operation is known to take", () => {
  const { query } = parseMemberRequest(
    "GET",
    `${POD}/log?follow=true&insecureSkipTLSVerifyBackend=true`,
    false,
  );
  expect(String(query)).toBe("follow=true");
});

test("a command's arguments stay out of the log", () => {
  const fields = auditFields(parseMemberRequest("POST", `${POD}/exec?command=mysql&command=-phunter2`, true));
  expect(fields).toMatchObject({ program: "mysql", object: "web" });
  expect(JSON.stringify(fields)).not.toContain("hunter2");
});

test("an upgrade passes on its handshake, and no credential or other identity", () => {
  const headers = {
    upgrade: "websocket",
    authorization: "Bearer token",
    "impersonate-user": "admin",
    "sec-websocket-protocol": "base64url.bearer.authorization.k8s.io.dG9rZW4, v5.channel.k8s.io",
  };
  expect(handshakeOf(headers)).toEqual({
    connection: "Upgrade",
    upgrade: "websocket",
    "sec-websocket-protocol": "v5.channel.k8s.io",
  });
});
