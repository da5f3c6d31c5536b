import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { PODS, type Resource } from "@fleetward/shared/kube/resource";
import { createAuthority } from "@fleetward/shared/pki/certificates";
import type { Context } from "../control-plane/control.ts";
import { fateOf, type Pod } from "./pods.ts";

/** On a pod: more lines for each of its containers' logs. A followed log gets the lines that are added later. */
export const LOG_ANNOTATION = "sandbox.fleetward.dev/log";

const YEAR_MS = 365 * 86_400_000;
const POLL_MS = 250;
const FLOOD = `${"chatter ".repeat(15)}\n`.repeat(500);

function linesOf(pod: Pod, image: string): string[] {
  return [
    `Simulated: started ${image}`,
    ...(pod.metadata.annotations?.[LOG_ANNOTATION]?.split("\n").filter(Boolean) ?? []),
    ...(fateOf(pod) === "Crashing" ? ['Simulated: exiting, since an image\'s name contains "crash"'] : []),
  ];
}

async function* logOf(
  first: Pod,
  image: string,
  query: URLSearchParams,
  reread: () => Promise<Pod | undefined>,
): AsyncGenerator<string, void> {
  const second = first.metadata.creationTimestamp?.replace("Z", "");
  const stamp = (index: number): string =>
    query.get("timestamps") === "true" ? `${second}.${String(index).padStart(9, "0")}Z ` : "";
  let sent = Math.max(0, linesOf(first, image).length - Number(query.get("tailLines") ?? Infinity));
  for (
    let pod: Pod | undefined = first;
    pod && pod.metadata.uid === first.metadata.uid;
    pod = await reread()
  ) {
    for (const line of linesOf(pod, image).slice(sent)) yield `${stamp(sent++)}${line}\n`;
    if (query.get("follow") !== "true" || fateOf(pod) !== "Running") return;
    while (image.includes("chatty")) yield FLOOD;
    await sleep(POLL_MS);
  }
}

/** Answers an API server's requests for logs, as a kubelet would, until the signal is aborted. Gives its loopback port. */
export async function serveLogs({ client, clock, signal }: Context): Promise<number> {
  async function answer(url: URL, response: ServerResponse): Promise<void> {
    const [, route, namespace, name = "", container] = url.pathname.split("/");
    const read = async (): Promise<Pod | undefined> =>
      response.destroyed ? undefined : client.get(PODS as Resource<Pod>, { namespace, name });
    const pod = route === "containerLogs" ? await read() : undefined;
    const { containers = [], initContainers = [] } = pod?.spec ?? {};
    const image = [...containers, ...initContainers].find((one) => one.name === container)?.image;
    if (!pod || !image || fateOf(pod) === "Pending")
      return void response
        .writeHead(400)
        .end("a simulated node runs no containers, and only has logs of pods that started");
    response.writeHead(200, { "content-type": "text/plain" }).flushHeaders();
    await pipeline(logOf(pod, image, url.searchParams, read), response);
  }

  // The sandbox's API servers do not verify a kubelet.
  const certificate = await createAuthority("simulated-kubelet", YEAR_MS, clock.now());
  const server = createServer(certificate, (request, response) => {
    answer(new URL(request.url ?? "", "https://kubelet"), response).catch(() => response.destroy());
  });
  signal.addEventListener("abort", () => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}
