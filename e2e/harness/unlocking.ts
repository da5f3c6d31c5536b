import type { UnlockRecord } from "@fleetward/shared/api/unlock";
import { valueAt } from "@fleetward/shared/data/json";
import type { KubeObject } from "@fleetward/shared/kube/resource";
import { expect } from "vitest";
import { hub, member1, type Site } from "./fleet.ts";
import { bindingOf } from "./objects.ts";
import { naming } from "./reports.ts";
import { eventually } from "./waiting.ts";

export function unlock(app: KubeObject, time = "1h", site: Site = member1): Promise<string> {
  return site.cli("member", "unlock", ...naming(app), `--for=${time}`);
}

export function lock(app: KubeObject, site: Site = member1): Promise<string> {
  return site.cli("member", "lock", ...naming(app));
}

/** Waits until the hub's record of the latest unlock has these fields. */
export function hubSeesUnlock(app: KubeObject, fields: object, member = "member-1"): Promise<UnlockRecord> {
  return eventually(async () => {
    const record = valueAt(await hub.get(bindingOf(app, member)), "status", "unlocks", "0");
    expect(record).toMatchObject(fields);
    return record as UnlockRecord;
  });
}
