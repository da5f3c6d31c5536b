// Which code may import which, for dependency-cruiser. Type-only imports count, and tests are exempt.

/** Each layer may import only those after it. The names within one may not import each other. */
function layers(name, root, order) {
  const any = (names) => `^${root}/(${names.join("|")})(/|\\.ts$)`;
  return [
    ...order.map((layer, index) => ({
      name,
      from: { path: any(layer) },
      to: { path: any(order.slice(0, index + 1).flat()), pathNot: `^${root}/$1(/|\\.ts$)` },
    })),
    { name: `${name}-unlisted`, from: {}, to: { path: `^${root}/`, pathNot: any(order.flat()) } },
  ];
}

const inOrder = (names) => names.split(" ").map((name) => [name]);

const STAGES = [
  ...["charts", "select", "schedule", "rollout", "status"].map((name) => `placement/${name}`),
  ...["render", "deliver", "remove", "report", "standstill"].map((name) => `member/${name}`),
];

const RULES = [
  { name: "no-cycle", from: {}, to: { circular: true } },
  {
    name: "no-folder-cycle",
    scope: "folder",
    from: { path: "^packages/[^/]+/src/" },
    to: { circular: true },
  },
  { name: "unresolved", from: {}, to: { couldNotResolve: true } },
  ...layers("package-layers", "packages", [
    ["sim"],
    ["cli"],
    ["hub-agent", "member-agent", "sandbox"],
    ["engine"],
    ["shared"],
  ]),
  ...layers("hub-layers", "packages/hub-agent/src", [
    ["agent"],
    ["replica"],
    ["main"],
    ["streams"],
    [...STAGES, "edge", "inventory"],
    ["tables"],
  ]),
  ...layers(
    "member-layers",
    "packages/member-agent/src",
    inOrder(
      "agent operations main membership link streams inventory apply unlock order diagnosis namespaces copies bindings retention objects fields",
    ),
  ),
  {
    name: "agent-entries-only",
    from: { path: "^packages/cli/" },
    to: {
      path: "^packages/(hub|member)-agent/",
      pathNot: "/src/(agent|operations)\\.ts$",
    },
  },
  {
    // The rule on folders does not see a cycle between a folder and its parent.
    name: "no-import-of-the-top",
    from: { path: "^packages/(cli|sandbox)/src/[^/]+/" },
    to: { path: "^packages/$1/src/[^/]+$" },
  },
  {
    name: "no-import-from-the-bottom",
    from: { path: "^packages/shared/src/[^/]+$" },
    to: { path: "^packages/shared/src/[^/]+/" },
  },
  {
    name: "independent-reference",
    from: { path: "^packages/sim/src/reference/" },
    to: { pathNot: "^packages/sim/src/reference/" },
  },
  {
    name: "pure-engine",
    from: { path: "^packages/engine/" },
    to: {
      path: [
        "^(node:)?(fs|child_process|worker_threads|os|process)(/|$)",
        "^packages/shared/src/(connection/|runtime/|kube/client)",
      ],
      pathNot: "/runtime/(slices|time|table)\\.ts$",
    },
  },
  {
    name: "tests-only",
    from: { pathNot: "/testing/|^packages/sim/" },
    to: { path: "^packages/shared/src/testing/" },
  },
];

module.exports = {
  forbidden: RULES.map((rule) => ({ ...rule, severity: "error" })),
  options: {
    tsPreCompilationDeps: true,
    doNotFollow: { path: "node_modules" },
    exclude: { path: ["\\.test\\.ts$", "/test-[^/]+$"] },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
