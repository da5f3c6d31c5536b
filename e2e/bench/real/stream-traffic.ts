// The thread that follows a log which never ends, so that its own work pads no measurement.
import { once, setMaxListeners } from "node:events";
import { parentPort, workerData } from "node:worker_threads";
import { GatewayReader } from "@fleetward/cli/inventory/gateway";
import { connectKube } from "@fleetward/shared/connection/connect";

const { kubeconfig, path } = workerData as { kubeconfig: string; path: string };
const gateway = new GatewayReader(connectKube({ kubeconfig }), {});

// One message opens streams, and is answered once they are open. The next ends them, and is answered with the bytes read.
for (;;) {
  const [{ count, reads }] = await once(parentPort!, "message");
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  await gateway.connect();
  const streams = await Promise.all(Array.from({ length: count }, () => gateway.stream(path, stop.signal)));
  let bytes = 0;
  const reading = (reads ? streams : []).map(async (stream) => {
    try {
      for await (const text of stream) bytes += text.length;
    } catch (error) {
      if (!stop.signal.aborted) throw error;
    }
  });
  parentPort!.postMessage("open");
  await Promise.all([once(parentPort!, "message").then(() => stop.abort()), ...reading]);
  parentPort!.postMessage(bytes);
}
