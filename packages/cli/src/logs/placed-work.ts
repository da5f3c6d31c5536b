import { parseJson, recordsAt, stringAt } from "@fleetward/shared/data/json";
import { UserError } from "@fleetward/shared/errors";
import {
  collectionPath,
  objectPath,
  parseNameKey,
  PODS,
  type KubeObject,
  type Resource,
} from "@fleetward/shared/kube/resource";
import { urlOf } from "@fleetward/shared/kube/transport";
import { lines } from "@fleetward/shared/runtime/watch";
import { memberRoot, PLACEMENT_PARAMETER } from "@fleetward/shared/streams/names";
import type { GatewayReader } from "../inventory/gateway.ts";
import type { Container } from "./containers.ts";

/** A longer line is split, so that a container which never ends one cannot fill the memory. */
const MAX_LINE = 256 << 10;

/** As the API server takes them. */
export type LogQuery = Partial<
  Record<
    "follow" | "previous" | "timestamps" | "tailLines" | "sinceSeconds" | "sinceTime" | "limitBytes",
    string
  >
>;

export interface PodChange {
  type: "LISTED" | "CHANGED" | "DELETED";
  pods: KubeObject[];
}

/** What one placement runs on one member, read through the hub. */
export class PlacedWork {
  readonly member: string;
  readonly #gateway: Pick<GatewayReader, "get" | "stream">;
  readonly #placement: string;

  constructor(gateway: Pick<GatewayReader, "get" | "stream">, placement: string, member: string) {
    this.member = member;
    this.#gateway = gateway;
    this.#placement = placement;
  }

  /** Its pods, or its events. */
  async list(kind: Resource): Promise<KubeObject[]> {
    return recordsAt((await this.#gateway.get(this.#collection(kind))).body, "items") as KubeObject[];
  }

  /** All its pods, and then each change, until the watch ends. */
  async *watchPods(signal: AbortSignal): AsyncGenerator<PodChange, void> {
    const { body } = await this.#gateway.get(this.#collection(PODS));
    // Without a version, a watch of pods that have not changed lately can time out.
    const watch = { watch: "true", resourceVersion: stringAt(body, "metadata", "resourceVersion") };
    const stream = await this.#gateway.stream(this.#collection(PODS, watch), signal);
    yield { type: "LISTED", pods: recordsAt(body, "items") as KubeObject[] };
    for await (const batch of lines(stream)) {
      for (const line of batch.filter(Boolean)) {
        const { type, object } = parseJson(line) as { type: string; object: KubeObject };
        if (type === "ERROR") throw new UserError(stringAt(object, "message"));
        yield { type: type === "DELETED" ? type : "CHANGED", pods: [object] };
      }
    }
  }

  /** A container's lines, as many at a time as have come, beginning with none as the log opens. */
  async *log(
    { namespace, pod, name }: Container,
    query: LogQuery,
    signal: AbortSignal,
  ): AsyncGenerator<string[], void> {
    const path = `${memberRoot(this.member)}${objectPath(PODS, { namespace, name: pod })}/log`;
    const url = urlOf({ method: "GET", path, query: { ...query, container: name } });
    let rest = "";
    const stream = await this.#gateway.stream(url, signal);
    yield [];
    for await (const chunk of stream) {
      const complete = (rest + chunk).split("\n");
      rest = (complete.at(-1) ?? "").length > MAX_LINE ? "" : (complete.pop() ?? "");
      yield complete;
    }
    if (rest) yield [rest];
  }

  #collection(kind: Resource, more: object = {}): string {
    const path = memberRoot(this.member) + collectionPath(kind, parseNameKey(this.#placement).namespace);
    return urlOf({ method: "GET", path, query: { [PLACEMENT_PARAMETER]: this.#placement, ...more } });
  }
}
