import { addAbortSignal } from "node:stream";
import { replyTo, type Reply } from "../streams/http.ts";
import { Connection } from "./connection.ts";

/** Sends an API server requests whose answers are passed on as they come, with no deadline and no second attempt. */
export class Forwarder extends Connection {
  /** The signal ends the request, its answer, and the connection that it was upgraded to. */
  async send(
    method: string,
    url: string,
    headers: Record<string, string>,
    signal: AbortSignal,
  ): Promise<Reply> {
    const access = await this.access();
    const reply = await replyTo(
      this.open({ ...access, options: { ...access.options, signal } }, method, url, headers),
    );
    if (reply.response.statusCode === 401) this.refused(access);
    if (reply.upgraded) addAbortSignal(signal, reply.upgraded);
    return reply;
  }
}
