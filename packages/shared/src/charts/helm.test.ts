import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { packTar } from "modern-tar";
import { expect, onTestFinished, test } from "vitest";
import { GENERATORS } from "./functions.ts";
import { RealChartTools } from "./real-tools.ts";

async function archiveOf(files, name = "app") {
  const all = { "Chart.yaml": `{ apiVersion: v2, name: ${name}, version: 1.0.0 }`, ...files };
  const entries = Object.entries(all).map(([path, text]) => ({ path, body: Buffer.from(text) }));
  return gzipSync(
    await packTar(
      entries.map(({ path, body }) => ({ header: { name: `${name}/${path}`, size: body.length }, body })),
    ),
  );
}

async function render(files, run = {}) {
  const defaults = {
    digest: "",
    release: "shop",
    namespace: "team",
    values: {},
    installed: [],
    apiVersions: ["v1"],
  };
  const relay = { recall: () => undefined, made: () => undefined };
  const output = await new RealChartTools().render(
    { ...defaults, ...relay, archive: () => archiveOf(files), ...run },
    new AbortController().signal,
  );
  return String(output)
    .replaceAll(/^(---|# Source.*)\n/gm, "")
    .trim();
}

test("a call is found wherever a template may have it, and nowhere else", async () => {
  const forms = {
    "{{ randAlpha 3 }}": "kept",
    "{{- 3 | randAlpha | upper -}}": "KEPT",
    '{{ printf "%s-%s" (randAlpha (add 1 2 | int)) uuidv4 }}': "kept-kept",
    "{{ $a := randAlpha 3 }}{{ $a = randAlpha\n 3 }}{{ $a }}": "kept",
    "{{ if false }}{{ else if randAlpha 3 }}{{ with randAlpha 3 }}{{ . }}{{ end }}{{ end }}": "kept",
    '{{ define "own" }}{{ . }}{{ end }}{{ template "own" randAlpha 3 }}': "kept",
    '{{ tpl "{{ tpl `{{ randAlpha 3 }}` . }}" . }}': "kept",
    '{{ "now }} randAlpha 3" }}{{/* }} {{ now */}}{{ `lookup` }}{{ .Values.now }} now é':
      "now }} randAlpha 3lookup now é",
    '{{ keys (dict "c" 1 "a" 1 "b" 1 "d" 1) | join "" }}': "abcd",
    '{{ values (dict "c" 3 "a" 1 "b" 2 "d" 4) | join "" }}': "1234",
    '{{ with .Capabilities }}{{ .APIVersions.Has "apps/v1" }}{{ end }}{{ ((.).Capabilities).APIVersions.Has "v1" }}':
      "falsetrue",
    '{{ (dict "APIVersions" (list 1 2)).APIVersions }}{{ len (.Capabilities).APIVersions }}': "[1 2]1",
    '{{ (lookup "v1" "Secret" "team" "there").type }}{{ len (lookup "a/v1" "Widget" "" "no") }}': "found0",
    '{{ $c := .Capabilities }}{{ $c.APIVersions.Has "apps/v1" }}{{ $.Capabilities.APIVersions }}':
      "false[v1]",
  };
  const installed = [{ apiVersion: "v1", kind: "Secret", metadata: { name: "there" }, type: "found" }];
  const template = Object.keys(forms)
    .map((form, i) => `f${i}: <${form}>\n`)
    .join("");
  const text = await render({ "templates/a.yaml": `\uFEFF${template}` }, { installed, recall: () => "kept" });
  expect(text.split("\n")).toEqual(Object.values(forms).map((value, i) => `f${i}: <${value}>`));
});

test("every function that generates gives the same again when its result is recalled, in a packed subchart too", async () => {
  const cert = '"a" nil (list "a.example") 1';
  const calls = `randAlphaNum 9;randAlpha 9;randAscii 9;randNumeric 9;randBytes 9;uuidv4;now.Unix;add1 (randInt 1 99999);shuffle "abcdefgh";bcrypt "a";htpasswd "a" "b";encryptAES "a" "b";$key;$ca;genCAWithKey "a" 1 $key;genSelfSignedCert ${cert};genSelfSignedCertWithKey ${cert} $key;(genSignedCert ${cert} $ca).Cert;genSignedCertWithKey ${cert} $ca $key`;
  const lines = calls.split(";").map((call, i) => `f${i}: {{ ${call} | toJson }}`);
  const template = `{{ $key := genPrivateKey "ecdsa" }}{{ $ca := genCA "a" 1 }}\n${lines.join("\n")}`;
  const files = { "charts/inner-1.0.0.tgz": await archiveOf({ "templates/a.yaml": template }, "inner") };
  const [names, made] = [[], []];
  const first = await render(files, {
    recall: ({ name }) => void names.push(name),
    made: (value) => made.push(value),
  });
  expect(new Set(names)).toEqual(new Set(GENERATORS.keys()));
  expect(await render(files, { recall: () => made.shift() })).toBe(first);
}, 60_000);

test("a schema's outside references are not fetched, and its own still hold", async () => {
  let asked = 0;
  const server = createServer((_request, response) => response.end(String(++asked > 0)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}/schema.json`;
  const schema = {
    $schema: url,
    properties: { a: { $ref: url }, b: { $ref: "#/$defs/text" } },
    $defs: { text: { type: "string" } },
  };
  const files = { "values.schema.json": JSON.stringify(schema) };
  await expect(render(files, { values: { a: 1, b: 1 } })).rejects.toThrow(/schema[^]*\/b/);
  expect(asked).toBe(0);
});

test.each([
  [
    "fails",
    { "templates/a.yaml": "\n{{ randAlpha 3 | fail }}" },
    /^Helm: execution error at \(app\/templates\/a.yaml:2:\d+\): \w+$/,
  ],
  ["takes too much memory", { "templates/a.yaml": '{{ repeat 900000000 "x" | len }}' }, "512 MiB of memory"],
  [
    "prints too much",
    { "templates/a.yaml": '{{ range until 34 }}---\n# {{ repeat 1000000 "x" }}\na: b\n{{ end }}' },
    "32 MiB",
  ],
  ["unpacks to too much", { large: Buffer.alloc(33 << 20) }, "unpacks to more than"],
  ["has a file outside its folder", { "../../a": "" }, "lies outside its folder"],
  ["has a subchart that is no archive", { "charts/a.tgz": "<html>" }, "not a gzipped tar archive"],
])("a chart that %s is refused", { timeout: 60_000 }, async (_, files, message) => {
  await expect(render(files)).rejects.toThrow(message);
});
