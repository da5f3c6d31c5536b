import { createHash, randomBytes } from "node:crypto";
import { VirtualClock } from "@fleetward/shared/testing/virtual-clock";
import { describe, expect, test } from "vitest";
import { objectOf, toManifest } from "../objects/manifest-set.ts";
import { Generated } from "./generated.ts";
import { redact } from "./redact.ts";
import { renderChart } from "./render.ts";

/** Renders a chart that is a function: given `rand`, it gives the `stringData` of Secrets by name. */
async function render(chart, generated, installed?) {
  let runs = 0;
  const tools = {
    async render({ recall, made }) {
      runs++;
      function rand(site = "helper", length = 16) {
        const kept = recall({ site, name: "randAlphaNum", args: [length] });
        const value = kept ?? randomBytes(length).toString("hex").slice(0, length);
        if (kept === undefined) made(value);
        return value;
      }
      return Buffer.from(asYaml(chart(rand)));
    },
  };
  const recipe = {
    source: {},
    namespace: "shop",
    values: {},
    confidential: [],
    reach: ["*"],
    installed: { a: btoa(asYaml(installed ?? {})) },
  };
  const manifest = toManifest(
    { apiVersion: "fleetward.dev/v1", kind: "Chart", metadata: { name: "app", namespace: "shop" }, recipe },
    0,
  );
  const shop = {
    tools,
    generated,
    save: async () => undefined,
    rules: { tenantKinds: [] },
    clock: new VirtualClock({ sliceMs: Infinity }),
  };
  const { manifests } = await renderChart({ manifest, values: {}, view: { name: "a" } }, shop);
  const decoded = [...manifests.values()]
    .map(objectOf)
    .map(({ metadata, data }) => [
      metadata.name,
      Object.fromEntries(Object.entries(data).map(([key, text]) => [key, atob(text)])),
    ]);
  return Object.defineProperty(Object.fromEntries(decoded), "runs", { value: runs });
}

function asYaml(secrets) {
  const objects = Object.entries(secrets).map(([name, stringData]) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name },
    stringData,
  }));
  return objects.map((one) => JSON.stringify(one)).join("\n---\n");
}

const restarted = ({ values }, seed) => new Generated(structuredClone(values), seed);
const reversed = (text) => text.split("").reverse().join("");

describe.each([undefined, "seed"])("with the seed %s, a generated value", (seed) => {
  test.each([
    ["in a key of its own", (rand) => ({ db: { a: rand(), b: rand() } })],
    ["on lines that start alike", (rand) => ({ db: { file: `password: ${rand()}\npassword: ${rand()}` } })],
    ["right after another", (rand) => ({ db: { both: rand() + rand() } })],
    [
      "among many on one line",
      (rand) => ({ db: { all: JSON.stringify(Array.from({ length: 9 }, () => rand())) } }),
    ],
    ["in an object's name", (rand) => ({ [`job-${rand().toLowerCase()}`]: { a: "1" } })],
    ["that is short", (rand) => ({ db: { pin: rand("pin", 4) } })],
    ["that shows nowhere", (rand) => ({ db: { a: reversed(rand()), b: reversed(rand()) } })],
  ])("%s outlasts a restart, and then takes one run", async (_, chart) => {
    const generated = new Generated([], seed);
    const first = await render(chart, generated);
    const again = restarted(generated, seed);
    expect(await render(chart, again)).toEqual(first);
    expect(await render(chart, again)).toSatisfy(({ runs }) => runs === 1);
    expect(again.values).toEqual(generated.values);
    expect(new Set(generated.values.map(({ value }) => value)).size).toBe(generated.values.length);
  });

  test("stays in its place when an upgrade reorders, adds, lengthens and reuses calls", async () => {
    const generated = new Generated([], seed);
    const { db } = await render((rand) => ({ db: { admin: rand(), user: rand() } }), generated);
    const upgraded = await render((rand) => {
      const [added, user, admin] = [rand(), rand(), rand("moved", 32)];
      return { cache: { admin: added }, db: { user, admin }, app: { url: `pg://u:${user}@db` } };
    }, generated);
    expect(upgraded).toMatchObject({ db, app: { url: `pg://u:${db.user}@db` } });
    expect(Object.values(db)).not.toContain(upgraded.cache.admin);
  });

  test("follows a renamed Secret, and returns with an object that was turned off", async () => {
    const generated = new Generated([], seed);
    const { db } = await render((rand) => ({ db: { password: rand() } }), generated);
    const { other } = await render((rand) => ({ other: { token: rand() } }), generated);
    expect(other.token).not.toBe(db.password);
    expect(await render((rand) => ({ renamed: { password: rand() } }), generated)).toEqual({ renamed: db });
  });

  test.each([
    ["hashed", (rand) => createHash("sha1").update(rand()).digest("hex")],
    ["short", (rand) => rand("pin", 6)],
    ["made of several", (rand) => rand("letter", 1) + reversed(rand())],
  ])("that is %s stays with its user when another is added before it", async (_, password) => {
    const generated = new Generated([], seed);
    const chart =
      (...users) =>
      (rand) => ({ users: Object.fromEntries(users.map((user) => [user, password(rand)])) });
    const { users } = await render(chart("bob", "eve"), generated);
    const after = (await render(chart("ann", "bob", "eve"), restarted(generated, seed))).users;
    expect(after).toMatchObject(users);
    expect(new Set(Object.values(after)).size).toBe(3);
  });

  test.each([
    ["hashed", (text) => createHash("sha256").update(text).digest("hex")],
    ["cut short", (text) => text.slice(0, 12)],
    ["in capitals", (text) => text.toUpperCase()],
  ])("that Helm had installed %s stays, wherever it is used", async (_, change) => {
    const secrets = (key, host) => ({ db: { key, url: `pg://${key}@${host}` } });
    const theirs = change("zyxwvutsrqponmlk");
    const rendered = await render(
      (rand) => secrets(change(rand()), "new"),
      new Generated([], seed),
      secrets(theirs, "old"),
    );
    expect(rendered).toEqual(secrets(theirs, "new"));
  });

  test("in a file of several stays with the name above it, and outlasts an edit there", async () => {
    const generated = new Generated([], seed);
    async function passwords(...users) {
      const chart = (rand) => ({
        app: { file: users.map((user) => `- name: ${user}\n  password: ${rand()}`).join("\n") },
      });
      return (await render(chart, generated)).app.file.match(/(?<=password: ).*/g);
    }
    const [admin, bob] = await passwords("admin", "bob");
    expect(await passwords("bob")).toEqual([bob]);
    const [ann, ...others] = await passwords("ann", "admin", "bob");
    expect(others).toEqual([admin, bob]);
    expect(others).not.toContain(ann);
    expect(await passwords("root", "bob")).toEqual([admin, bob]);
  });

  test("is one for renderings that run at once", async () => {
    const [generated, chart] = [new Generated([], seed), (rand) => ({ db: { password: rand() } })];
    const [one, other] = await Promise.all([render(chart, generated), render(chart, generated)]);
    expect(one).toEqual(other);
  });

  test("is the one that Helm had installed, which no other member gets", async () => {
    const generated = new Generated([], seed);
    const chart = (rand) => ((password) => ({ db: { url: `pg://u:${password}@new`, password } }))(rand());
    const installed = { db: { url: "pg://u:earlier-one@old", password: "earlier-one" } };
    expect(await render(chart, generated, installed)).toEqual({
      db: { url: "pg://u:earlier-one@new", password: "earlier-one" },
    });
    expect((await render(chart, generated)).db.password).not.toBe("earlier-one");
  });
});

test.each([
  ["at '/token': 'Hunter2!x' does not match", "at '/token': '***' does not match"],
  ["cannot unmarshal !!str `Hunter2...` into int", "cannot unmarshal !!str `***...` into int"],
  [`got ${btoa("Hunter2!x")} and HUNTER2`, "got *** and ***"],
  ['got "first line\\nsecond line"', 'got "***"'],
  ["a.yaml:42:7: the pin 42 is short", "a.yaml:42:7: the pin *** is short"],
])("%j is redacted", (message, expected) => {
  expect(redact(message, ["Hunter2!x", "first line\nsecond line", "42"])).toBe(expected);
});
