import { isBuiltin } from "node:module";
import type { Plugin } from "esbuild";

/**
 * client-node's KubeConfig imports its generated API and that API's HTTP library, for methods that Fleetward never
 * calls. Together they are 2 MB that every command and agent would load.
 */
export const withoutTypedClient: Plugin = {
  name: "without-typed-client",
  setup(bundler) {
    bundler.onResolve({ filter: /^(undici|\.\/gen\/index\.js)$/ }, ({ importer }) =>
      importer.endsWith("@kubernetes/client-node/dist/config.js")
        ? { path: "typed-client", namespace: "left-out" }
        : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "left-out" }, () => ({
      contents: `function leftOut() { throw new Error("client-node's typed client is not in the bundle"); }
        export { leftOut as Agent, leftOut as ProxyAgent, leftOut as createConfiguration, leftOut as ServerConfiguration };`,
    }));
  },
};

/**
 * Importing one of Node's own modules reads every export, which loads all that the module would load lazily: for
 * node:http, a whole second HTTP library. Requiring it does not.
 */
export const requiredBuiltins: Plugin = {
  name: "required-builtins",
  setup(bundler) {
    bundler.onResolve({ filter: /^[a-z_:/]+$/ }, ({ path, kind }) =>
      kind === "import-statement" && isBuiltin(path) ? { path, namespace: "builtin" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
  },
};
