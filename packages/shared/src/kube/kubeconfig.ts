import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
// The package's index would also load every generated API class, which costs some 50 MB.
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { parse, YAMLError } from "yaml";
import { isRecord, recordAt, recordsAt, stringAt } from "../data/json.ts";
import { messageOf, UserError } from "../errors.ts";

export interface ClusterFlags {
  kubeconfig?: string | undefined;
  context?: string | undefined;
}

function loadFile(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    const document: unknown = parse(readFileSync(file, "utf8"), { merge: true, logLevel: "error" }) ?? {};
    if (!isRecord(document)) throw new Error("it is not a kubeconfig");
    for (const entry of recordsAt(document, "users")) {
      // client-node rereads a rotating token only when it is given in this form.
      const user = recordAt(entry, "user");
      const tokenFile = stringAt(user, "tokenFile");
      if (!user || !tokenFile) continue;
      user["auth-provider"] = {
        name: "tokenFile",
        config: { tokenFile: path.resolve(path.dirname(file), tokenFile) },
      };
    }
    config.loadFromString(JSON.stringify(document), { onInvalidEntry: "filter" });
    config.makePathsAbsolute(path.dirname(path.resolve(file)));
  } catch (error) {
    // A parser's own message quotes the file, which holds credentials.
    const cause =
      error instanceof YAMLError ? `line ${error.linePos?.[0].line} is not valid YAML` : messageOf(error);
    throw new UserError(`cannot read the kubeconfig ${file}: ${cause}; check --kubeconfig or KUBECONFIG`);
  }
  return config;
}

/** Merges as kubectl does: the first file that sets a name wins, and lookups take the first match. */
function merge(files: KubeConfig[]): KubeConfig {
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: files.flatMap((file) => file.clusters),
    users: files.flatMap((file) => file.users),
    contexts: files.flatMap((file) => file.contexts),
    currentContext: files.find((file) => file.currentContext)?.currentContext ?? "",
  });
  return config;
}

/** The files that are read when no flag names one. */
export function defaultKubeconfigs(): string[] {
  return (process.env.KUBECONFIG || path.join(homedir(), ".kube", "config")).split(path.delimiter);
}

/** Finds the cluster as kubectl does: the flag, KUBECONFIG, the home folder, then the pod's service account. */
export function loadKubeconfig(flags: ClusterFlags): KubeConfig {
  const candidates = defaultKubeconfigs();
  const files = flags.kubeconfig ? [flags.kubeconfig] : candidates.filter((file) => existsSync(file));
  const config = merge(files.map(loadFile));
  if (files.length === 0) {
    if (!process.env.KUBERNETES_SERVICE_HOST) {
      throw new UserError(`no kubeconfig at ${candidates.join(" or ")}; pass --kubeconfig or set KUBECONFIG`);
    }
    config.loadFromCluster();
  }
  if (flags.context) config.setCurrentContext(flags.context);
  const context = config.getCurrentContext();
  if (!config.getCurrentCluster()) {
    const cause = context ? `no usable context "${context}"` : "no current context";
    const known = config.contexts.map(({ name }) => name).join(", ") || "none";
    throw new UserError(`the kubeconfig ${files.join(", ")} has ${cause}; pass --context (it has: ${known})`);
  }
  return config;
}
