import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type Server } from "node:https";
import { join } from "node:path";

/** The index or an archive, and nothing outside the folder. */
const SERVED = /^\/(index\.yaml|[\w.+-]+\.tgz)$/;

/** Serves a folder that `helm repo index` has indexed, as a chart repository. */
export async function serveCharts(
  folder: string,
  tls: { cert: string; key: string },
  address: { host: string; port: number },
): Promise<Server> {
  const server = createServer(tls, ({ url = "" }, response) => {
    // Helm escapes the + of a version's build metadata.
    const name = SERVED.exec(url.replaceAll(/%2b/gi, "+"))?.[1];
    const refuse = (): void => void response.writeHead(404).end();
    if (name === undefined) refuse();
    else readFile(join(folder, name)).then((bytes) => response.end(bytes), refuse);
  });
  await once(server.listen(address), "listening");
  return server;
}
