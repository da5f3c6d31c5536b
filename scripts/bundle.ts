import { join } from "node:path";
import { build, type BuildOptions } from "esbuild";
import { bundlePage } from "./bundle-page.ts";
import { requiredBuiltins, withoutTypedClient } from "./bundle-plugins.ts";
import { licenceNotices } from "./notices.ts";

export interface BuiltFile {
  path: string;
  contents: Uint8Array | string;
}

const COMMAND: BuildOptions = {
  entryPoints: { fleetward: "packages/cli/src/main.ts" },
  splitting: true,
  target: "node24",
};

/** Shares no chunk with the command, so that the thread loads only what it uses. */
const INVENTORY_WORKER: BuildOptions = {
  entryPoints: { "inventory-worker": "packages/hub-agent/src/inventory/worker.ts" },
  target: "node24",
};

const NODE_FETCHER: BuildOptions = {
  entryPoints: ["packages/sandbox/src/tools/fetch-node.ts"],
  target: "node20",
};

/** The files that belong in `outdir`: the command, its worker and page, what fetches a Node, and licence notices. */
export async function bundleCommand(root: string, outdir: string): Promise<BuiltFile[]> {
  const results = await Promise.all([
    bundlePage(root, outdir),
    ...[COMMAND, INVENTORY_WORKER, NODE_FETCHER].map((options) =>
      build({
        ...options,
        absWorkingDir: root,
        outdir,
        outExtension: { ".js": ".mjs" },
        chunkNames: "[name]-[hash]",
        bundle: true,
        format: "esm",
        platform: "node",
        write: false,
        metafile: true,
        plugins: [withoutTypedClient, requiredBuiltins],
        // A process keeps its source in memory.
        minifyWhitespace: true,
        logLevel: "warning",
        // CommonJS dependencies call require() for Node's own modules.
        banner: {
          js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
        },
      }),
    ),
  ]).catch((error: unknown) => {
    // esbuild has already printed the faults that it found in the sources.
    if (error instanceof Error && "errors" in error) process.exit(1);
    throw error;
  });
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const notices = licenceNotices(root, inputs);
  return [
    ...results.flatMap(({ outputFiles }) => outputFiles),
    { path: join(outdir, "THIRD-PARTY-NOTICES.txt"), contents: notices },
  ];
}
