import { DNS_LABEL } from "@fleetward/shared/api/schema";
import { printable, roughDuration } from "@fleetward/shared/data/display";
import { numberAt, stringAt } from "@fleetward/shared/data/json";
import { messageOf, truncate, UserError } from "@fleetward/shared/errors";
import { EVENTS, PODS, type KubeObject } from "@fleetward/shared/kube/resource";
import { PLACEMENT_KEY } from "@fleetward/shared/link/protocol";
import { systemClock } from "@fleetward/shared/runtime/clock";
import { deadline } from "@fleetward/shared/runtime/wait";
import type { GatewayReader } from "../inventory/gateway.ts";
import { containersOf, type Container } from "../logs/containers.ts";
import { PlacedWork } from "../logs/placed-work.ts";
import type { ContainerLog, Evidence, Part, SeenEvent } from "./model.ts";

const MOST = { events: 30, containers: 6, lines: 100, lineLength: 2000 };
const LOG_MS = 20_000;

function lastSeen(event: KubeObject): number {
  const time =
    stringAt(event, "series", "lastObservedTime") ??
    stringAt(event, "lastTimestamp") ??
    stringAt(event, "eventTime");
  return Date.parse(time ?? event.metadata.creationTimestamp ?? "");
}

/** The warnings first, and the newest first among equals. */
async function eventsOf(work: PlacedWork): Promise<Part<SeenEvent>> {
  const isWarning = (event: KubeObject): number => Number(event.type === "Warning");
  const all = (await work.list(EVENTS)).sort(
    (a, b) => isWarning(b) - isWarning(a) || lastSeen(b) - lastSeen(a),
  );
  const items = all.slice(0, MOST.events).map((event): SeenEvent => {
    const text = (...path: string[]): string => printable(stringAt(event, ...path) ?? "");
    return {
      tone: isWarning(event) ? "bad" : "ok",
      state: text("reason"),
      message: text("message"),
      object: `${text("involvedObject", "kind")} ${text("involvedObject", "name")}`,
      age: roughDuration(systemClock.now() - lastSeen(event)),
      count: numberAt(event, "series", "count") ?? numberAt(event, "count") ?? 1,
    };
  });
  return { items, more: all.length - items.length };
}

async function logOf(work: PlacedWork, container: Container): Promise<ContainerLog> {
  const { pod, name, isWell, reason, restarts, hasRun } = container;
  const state = reason ?? (isWell ? "Running" : "NotReady");
  const log: ContainerLog = {
    title: `${pod}/${name}`,
    tone: isWell ? "ok" : "bad",
    state,
    restarts,
    lines: [],
  };
  if (!hasRun) return { ...log, message: "It has not started, so it has no log." };
  const query = { tailLines: String(MOST.lines) };
  try {
    for await (const lines of work.log(container, query, deadline(systemClock, LOG_MS))) {
      const shown = lines.map((line) => printable(truncate(line, MOST.lineLength).replaceAll("\t", "    ")));
      log.lines = [...log.lines, ...shown].slice(-MOST.lines);
    }
    return log.lines.length > 0 ? log : { ...log, message: "It has written nothing." };
  } catch (error) {
    return { ...log, message: messageOf(error) };
  }
}

/** The containers that are not well come first, and of those the ones that have a log. */
async function logsOf(work: PlacedWork): Promise<Part<ContainerLog>> {
  const rank = ({ isWell, hasRun }: Container): number => (isWell ? 2 : Number(!hasRun));
  const all = (await work.list(PODS)).flatMap(containersOf).sort((a, b) => rank(a) - rank(b));
  const items = await Promise.all(all.slice(0, MOST.containers).map((one) => logOf(work, one)));
  return { items, more: all.length - items.length };
}

/** A placement's events and logs on one member. Each needs its own right, so one may fail alone. */
export async function findEvidence(gateway: GatewayReader, query: URLSearchParams): Promise<Evidence> {
  const [placement, member] = [query.get("placement") ?? "", query.get("member") ?? ""];
  if (!PLACEMENT_KEY.test(placement) || !DNS_LABEL.test(member))
    throw new UserError("the address names no placement on a member; choose a problem again");
  const work = new PlacedWork(gateway, placement, member);
  const failed = (error: unknown): Part<never> => ({ items: [], more: 0, failure: messageOf(error) });
  const [events, logs] = await Promise.all([eventsOf(work).catch(failed), logsOf(work).catch(failed)]);
  return { events, logs };
}
