import { findCondition } from "@fleetward/shared/api/conditions";
import type { MemberCluster } from "@fleetward/shared/api/member-cluster";
import { CONDITION } from "@fleetward/shared/api/names";
import { recordsAt, stringAt, type JsonRecord } from "@fleetward/shared/data/json";
import { objectKey } from "@fleetward/shared/kube/object-key";
import { parseNameKey, type KubeObject } from "@fleetward/shared/kube/resource";
import type { Change } from "../api/store.ts";
import type { Breach } from "../reference/referee.ts";
import { Standstills, type Message } from "../reference/standstills.ts";
import type { World } from "../world/world.ts";

function messageOf(sent: JsonRecord): Message {
  const listed = recordsAt(sent, "objects").map(({ key, manifest, digest }) =>
    manifest ? { id: objectKey(manifest as KubeObject), digest: String(digest) } : { id: String(key) },
  );
  const removed = ((sent.keys ?? []) as string[]).map((id) => ({ id }));
  const { name } = parseNameKey(stringAt(sent, "placement") ?? "");
  return { type: String(sent.type), placement: name, objects: [...listed, ...removed] };
}

/** Tells the reference model when the hub has confirmed a standstill that the user asked for, and what links carry. */
export class Confirmations {
  readonly standstills: Standstills;
  readonly #world: World;
  /** By `suspend NAME` or `window NAME`: the write that asked for it. */
  readonly #asked = new Map<string, { uid: unknown; generation: number; until: number | undefined }>();

  constructor(world: World, breach: Breach) {
    this.#world = world;
    this.standstills = new Standstills(breach);
    world.hub.api.store.onChange((change) => this.#changed(change));
  }

  asked(what: string, { metadata: { uid, generation = 0 } }: KubeObject, until?: number): void {
    this.#asked.set(what, { uid, generation, until });
  }

  /** Without a name it lifts all, as for a restore. */
  lift(what?: string): void {
    for (const one of what === undefined ? [...this.#asked.keys()] : [what]) {
      this.#asked.delete(one);
      this.standstills.lifted(one);
    }
  }

  carried(member: string, text: string, isFromHub: boolean): void {
    const message = messageOf(JSON.parse(text) as JsonRecord);
    const { hubAgents, clock } = this.#world;
    const hasOneLeader = hubAgents.filter(({ asLeader }) => asLeader).length < 2;
    if (isFromHub) this.standstills.sent(member, message, clock.now(), hasOneLeader);
    else this.standstills.heard(member, message);
  }

  #changed({ object, isDeletion }: Change): void {
    const { name, uid } = object.metadata;
    for (const [what, type] of [
      [`suspend ${name}`, CONDITION.suspended],
      [`window ${name}`, CONDITION.windowOpen],
    ] as const) {
      const asked = this.#asked.get(what);
      if (!asked || asked.uid !== uid) continue;
      const seen = findCondition(object as MemberCluster, type)?.observedGeneration ?? 0;
      if (isDeletion) this.lift(what);
      else if (seen >= asked.generation) this.standstills.confirmed(what, asked.until);
    }
  }
}
