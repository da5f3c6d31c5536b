import { once, setMaxListeners } from "node:events";
import { createServer } from "node:http";
import { addAbortSignal, type Duplex } from "node:stream";
import { messageOf } from "@fleetward/shared/errors";
import { responseToUpgrade } from "@fleetward/shared/streams/http";
import { Pace, RATES } from "@fleetward/shared/streams/pace";
import { answer, type Answering } from "./answer.ts";

/** More than a hub asks for, so that a user meets the hub's limit and its explanation first. */
const MAX_STREAMS = 300;

export interface StreamOptions extends Omit<Answering, "brake"> {
  /** Opens the stream that the hub has asked for. */
  dial: (id: string, signal: AbortSignal) => Promise<Duplex>;
}

/**
 * The member's side of the streams of one link, whose closing aborts the signal. Gives a function that dials one.
 * Each is a connection of its own, so that nothing on the link waits behind it, and carries one HTTP request.
 */
export function serveStreams(options: StreamOptions): (id: string) => void {
  const { log, signal } = options;
  // The hub holds them to this rate too, but only once the buffers on the way have been filled at full speed.
  const pace = new Pace(options.clock, RATES.member);
  let open = 0;
  setMaxListeners(0, signal);

  async function serve(id: string): Promise<void> {
    const closed = new AbortController();
    const stop = (): void => closed.abort();
    signal.addEventListener("abort", stop);
    try {
      const own = { ...options, signal: closed.signal, brake: Pace.brake([pace], closed.signal) };
      const stream = addAbortSignal(closed.signal, await options.dial(id, closed.signal));
      createServer({ requireHostHeader: false })
        .once("request", (request, response) => void answer(request, response, false, own))
        .once(
          "upgrade",
          (request, _socket, head) => void answer(request, responseToUpgrade(request, head), true, own),
        )
        .emit("connection", stream);
      await once(stream, "close").catch(() => undefined);
    } finally {
      signal.removeEventListener("abort", stop);
      stop();
    }
  }

  return (id) => {
    if (open >= MAX_STREAMS) return log.warn(`the hub asks for more than ${MAX_STREAMS} streams at once`);
    open++;
    serve(id)
      .catch((error: unknown) => signal.aborted || log.warn(`cannot open a stream: ${messageOf(error)}`))
      .finally(() => open--);
  };
}
