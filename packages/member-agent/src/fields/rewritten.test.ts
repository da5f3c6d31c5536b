import { expect, test } from "vitest";
import { rewrittenPaths } from "./rewritten.ts";

const [app, proxy] = [
  { name: "app", image: "shop:1" },
  { name: "proxy", image: "mesh:1" },
];

test.each<[string, unknown, unknown, string[]]>([
  ["an added field", { a: 1 }, { a: 1, b: 2 }, []],
  ["added items", [app], [proxy, { ...app, env: [] }, proxy], []],
  ["added arguments", ["a", "b"], ["x", "a", "y", "b"], []],
  ["dropped empty values", { a: false, b: 0, c: "", d: [], e: { f: {} }, g: null }, {}, []],
  ["a default in place of null", { a: null }, { a: 1 }, []],
  [
    "canonical quantities",
    [0.5, "1000m", "1024Mi", 2, "0Gi", "1.1"],
    ["500m", "1", "1Gi", "2", "0", "1100m"],
    [],
  ],
  ["another quantity", { cpu: "1" }, { cpu: "500m" }, ["/spec/cpu"]],
  ["text that became zero", { a: "on" }, { a: "0" }, ["/spec/a"]],
  ["a replaced empty value", { a: false, b: 0 }, { a: true, b: 1000 }, ["/spec/a", "/spec/b"]],
  ["a removed field", { "a/b": 1 }, {}, ["/spec/a~1b"]],
  ["a removed item", [app, proxy], [app], ["/spec"]],
  [
    "a mirrored image behind an added item",
    [app],
    [proxy, { ...app, image: "mirror/shop:1" }],
    ["/spec/0/image"],
  ],
  ["an ignored field", { free: { a: 1 }, freely: 1 }, { free: { a: 2 }, freely: 2 }, ["/spec/freely"]],
])("%s", (_name, wanted, stored, paths) => {
  const object = (spec: unknown) => ({ apiVersion: "v1", kind: "Thing", metadata: { name: "a" }, spec });
  expect(rewrittenPaths(object(wanted), object(stored), ["/spec/free"])).toEqual(paths);
});
