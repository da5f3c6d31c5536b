import { objectKey } from "@fleetward/shared/kube/object-key";
import type { Held, Report, ToHub, ToMember } from "@fleetward/shared/link/protocol";

export const FACTS = {
  kubernetesVersion: "v1.34.0",
  agentVersion: "0.1.0",
  nodes: 0,
  capacity: { cpuMillis: 0, memoryMiB: 0, pods: 0 },
};

/** Keeps the records of a member agent and gives its answers, but applies nothing. */
export class Pretence {
  healthy = true;
  readonly #placements = new Map<string, { digest: string; objects: Map<string, Held> }>();

  get placements(): string[] {
    return [...this.#placements.keys()];
  }

  runs(placement: string): boolean {
    return Boolean(this.#placements.get(placement)?.objects.size);
  }

  answer(message: ToMember): ToHub | undefined {
    if (!("placement" in message) || message.type === "orphan") return undefined;
    const { placement } = message;
    const record = this.#placements.get(placement) ?? { digest: "", objects: new Map<string, Held>() };
    if (message.type === "open")
      return { type: "holding", placement, objects: [...record.objects.values()], more: false };
    if (message.type === "withdraw") {
      this.#placements.delete(placement);
      return { type: "withdrawn", placement };
    }
    if (message.type === "remove") for (const key of message.keys) record.objects.delete(key);
    else {
      record.digest = message.digest ?? "";
      for (const { digest, origin, manifest } of message.objects) {
        const key = objectKey(manifest);
        const since = record.objects.get(key)?.since ?? message.stamp;
        record.objects.set(key, { key, digest, origin, since });
      }
    }
    this.#placements.set(placement, record);
    return this.report(placement);
  }

  report(placement: string): Report {
    const { digest, objects } = this.#placements.get(placement)!;
    const counts = { objects: objects.size, applied: objects.size, healthy: this.healthy ? objects.size : 0 };
    const unhealthy = this.healthy ? [] : [{ reason: "Unhealthy", message: "the test says so" }];
    const rest = { pending: 0, failed: 0, problems: [], notes: [] };
    return { type: "report", placement, digest, ...counts, unhealthy, ...rest };
  }
}
