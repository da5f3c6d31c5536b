import { once } from "node:events";
import { createServer } from "node:https";
import { expect, onTestFinished, test } from "vitest";
import { createAuthority, issueCertificate } from "../pki/certificates.ts";
import { sha256 } from "./download.ts";
import { pull } from "./registry.ts";

const ARCHIVE = Buffer.from("the chart");
const mediaType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
const MANIFEST = JSON.stringify({ layers: [{ mediaType, digest: sha256(ARCHIVE) }] });

/** A registry as the public ones are: one host gives tokens, and another has the blobs. */
async function hosts(blob = ARCHIVE) {
  const ca = await createAuthority("ca", 3600_000, Date.now());
  const pair = await issueCertificate(
    ca,
    { commonName: "host", hosts: ["127.0.0.1"], lifetimeMs: 3600_000 },
    Date.now(),
  );
  async function serve(answer) {
    const asked = [];
    const server = createServer(pair, ({ url, headers }, response) => {
      asked.push([url, headers.authorization]);
      answer(url, headers.authorization, response);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    return { asked, origin: `https://127.0.0.1:${server.address().port}` };
  }
  const tokens = await serve((_url, _proof, response) => response.end('{"access_token":"t"}'));
  const blobs = await serve((_url, _proof, response) => response.end(blob));
  const registry = await serve((url, proof, response) => {
    const challenge = `Bearer realm="${tokens.origin}/token",service="s"`;
    if (proof !== "Bearer t") response.writeHead(401, { "www-authenticate": challenge }).end();
    else if (url.includes("/manifests/1.0.0_a")) response.end(MANIFEST);
    else response.writeHead(307, { location: `${blobs.origin}/blob` }).end();
  });
  const oci = `${registry.origin.replace("https", "oci")}/team/shop`;
  const auths = { [registry.origin]: { auth: btoa("me:pw") }, "other.example": { auth: btoa("not:this") } };
  const credentials = {
    data: { ".dockerconfigjson": btoa(JSON.stringify({ auths })), "ca.crt": btoa(ca.cert) },
  };
  const pullWith = (...listed) =>
    pull(
      oci,
      { source: { version: "1.0.0+a" }, credentials, repositories: listed.map(({ origin }) => origin) },
      new AbortController().signal,
    );
  return { tokens, blobs, pullWith };
}

test("a pull signs in at the token service, and shows the blobs' host no credential", async () => {
  const { tokens, blobs, pullWith } = await hosts();
  expect(await pullWith(tokens, blobs)).toEqual({ digest: sha256(Buffer.from(MANIFEST)), archive: ARCHIVE });
  expect(tokens.asked).toEqual([
    ["/token?service=s&scope=repository%3Ateam%2Fshop%3Apull", `Basic ${btoa("me:pw")}`],
  ]);
  expect(blobs.asked).toEqual([["/blob", undefined]]);
});

test("neither host is asked unless it is listed", async () => {
  const { tokens, blobs, pullWith } = await hosts();
  await expect(pullWith(blobs)).rejects.toThrow(`token service is ${tokens.origin}/token, which`);
  expect(tokens.asked).toEqual([]);
  await expect(pullWith(tokens)).rejects.toThrow(`redirects to ${blobs.origin}/blob, which`);
  expect(blobs.asked).toEqual([]);
});

test.each([
  [Buffer.from("another"), "does not match its digest"],
  [Buffer.alloc(5 << 20), "over the limit of 4 MiB"],
])("a wrong blob is refused: %#", async (blob, message) => {
  const { tokens, blobs, pullWith } = await hosts(blob);
  await expect(pullWith(tokens, blobs)).rejects.toThrow(message);
});
