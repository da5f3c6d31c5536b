import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { idleHook } from "@fleetward/shared/kinds/helm-hooks";
import { afterAll, expect, test } from "vitest";
import { readPaths } from "./paths.ts";

const root = mkdtempSync(join(tmpdir(), "fleetward-paths-"));
afterAll(() => rmSync(root, { recursive: true }));
const pod = (name) => JSON.stringify({ apiVersion: "v1", kind: "Pod", metadata: { name } });
const stdin = (text) => Readable.from([Buffer.from(text)]);

mkdirSync(join(root, "b/empty"), { recursive: true });
for (const file of ["c.json", "b/z.yml", "a.yaml", "notes.txt"])
  writeFileSync(join(root, file), pod(file.replace("/", "-")));
writeFileSync(join(root, "blank.yaml"), "# nothing yet\n");
symlinkSync(root, join(root, "loop"));

test("a folder gives its manifests in order, and a named file needs no extension", async () => {
  const manifests = await readPaths([root, "-", join(root, "notes.txt")], stdin(pod("piped")));
  const names = manifests.map(({ object }) => object.metadata.name);
  expect(names).toEqual(["a.yaml", "b-z.yml", "c.json", "piped", "notes.txt"]);
});

test.each([
  ["empty standard input beside a good folder", [root, "-"], /^<stdin>: there are no objects/],
  ["an empty folder", [join(root, "b/empty")], /empty: there are no objects/],
  ["an empty file", [root, join(root, "blank.yaml")], /blank.yaml: there are no objects/],
  ["a missing file", [join(root, "absent")], /absent: no such file/],
  ["an address", ["https://a.example/x.yaml"], /pipe the download/],
])("%s is refused", async (_name, paths, message) => {
  await expect(readPaths(paths, stdin("---\n"))).rejects.toThrow(message);
});

test.each([
  [undefined, false],
  ["pre-install", false],
  ["pre-delete, post-upgrade", false],
  ["test", true],
  ["test-success", true],
  ["pre-delete,post-rollback", false],
  ["crd-install", false],
])("whether the Helm hook %s is left out: %s", (hook, idle) => {
  const annotations = hook ? { "helm.sh/hook": hook } : {};
  expect(idleHook({ metadata: { name: "a", annotations } })).toBe(idle ? hook : undefined);
});
