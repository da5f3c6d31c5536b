import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

export interface Relay extends Disposable {
  /** HOST:PORT */
  address: string;
  connections: number;
  /** What the clients have sent so far. */
  bytesSent: number;
  bytesReceived: number;
  /** What each client of an HTTP proxy asked for, such as `CONNECT 127.0.0.1:6443`. */
  tunnels: string[];
  /** Stops forwarding on the open connections, and tells neither end. New ones work. */
  silence: () => void;
}

/** Relays TCP to one loopback port and counts the connections. As an HTTP proxy, it first answers CONNECT. */
export async function relayTo(port: number, { asHttpProxy = false } = {}): Promise<Relay> {
  const sockets = new Set<Socket>();
  const silent = new WeakSet<Socket>();
  const splice = (client: Socket): void => {
    const upstream = connect(port, "127.0.0.1").on("error", () => silent.has(client) || client.destroy());
    sockets.add(upstream);
    client.pipe(upstream).pipe(client);
    client.on("data", (chunk: Buffer) => (relay.bytesSent += chunk.length));
    upstream.on("data", (chunk: Buffer) => (relay.bytesReceived += chunk.length));
  };
  const server = createServer((client) => {
    relay.connections++;
    sockets.add(client.on("error", () => client.destroy()));
    if (!asHttpProxy) return splice(client);
    client.once("data", (head) => {
      relay.tunnels.push(head.toString().split(" ", 2).join(" "));
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      splice(client);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const relay: Relay = {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    connections: 0,
    bytesSent: 0,
    bytesReceived: 0,
    tunnels: [],
    silence() {
      for (const socket of sockets) silent.add(socket.unpipe().pause());
    },
    [Symbol.dispose]() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
  return relay;
}
