import { build, type BuildOptions, type BuildResult } from "esbuild";

const FILES = ["main.tsx", "dashboard.css", "dashboard.html", "dashboard.svg"];
const IN_MEMORY = { write: false, metafile: true } satisfies BuildOptions;

/** The dashboard's page, as the files `dashboard.*` that the command serves from its own folder. */
export function bundlePage(root: string, outdir: string): Promise<BuildResult<typeof IN_MEMORY>> {
  return build({
    ...IN_MEMORY,
    entryPoints: FILES.map((name) => ({ in: `packages/cli/src/dashboard/page/${name}`, out: "dashboard" })),
    loader: { ".html": "copy", ".svg": "copy" },
    absWorkingDir: root,
    outdir,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2024",
    logLevel: "warning",
  });
}
