import { LABEL } from "@fleetward/shared/api/names";
import { setTimeout as sleep } from "node:timers/promises";
import { openNamespace } from "../harness/namespaces.ts";
import { configMap, namespace, withMetadata } from "../harness/objects.ts";
import { carryOut, join, put, writeHub } from "./changes.ts";
import { Faults } from "./faults.ts";
import { BYSTANDER, History } from "./history.ts";
import { coloured } from "./manifests.ts";
import type { Step } from "./plan.ts";
import { plantDamage, plantDeletion } from "./plants.ts";
import type { Rig } from "./rig.ts";
import { settle } from "./settle.ts";
import type { Survey } from "./survey.ts";
import { COLOURS, firstWorld, PLACEMENTS } from "./world.ts";

/** Members get objects of their own that look like the placed ones. */
async function furnish(rig: Rig): Promise<void> {
  for (const name of new Set(Object.values(PLACEMENTS))) {
    await put(rig.hub.admin, withMetadata(namespace(name), { labels: { [LABEL.templates]: "true" } }));
    for (const { admin } of rig.members) await put(admin, openNamespace(name));
    for (const { admin } of rig.members) await put(admin, coloured(configMap(name, BYSTANDER), COLOURS));
  }
  for (const { admin } of rig.members)
    await put(admin, configMap("tuned", "taken", { value: "the member's" }));
  await writeHub(rig, undefined, firstWorld());
  for (const site of rig.members) await join(rig, site, firstWorld());
}

function passed({ seen, wrong }: { seen: Survey; wrong: string[] }): Survey {
  if (wrong.length > 0) throw new Error(wrong.join("\n"));
  return seen;
}

/** Carries out a plan, and throws at the first check that fails. Gives how many faults of each kind it injected. */
export async function run(
  rig: Rig,
  rounds: Step[][],
  note: (line: string) => void,
): Promise<Map<string, number>> {
  const faults = new Faults(rig);
  let world = firstWorld();
  await furnish(rig);
  let seen = passed(await settle(rig, world));
  seen = passed(await plantDeletion(rig, seen));
  console.log("The checks caught a planted deletion");

  for (const [index, steps] of rounds.entries()) {
    const [history, began] = [new History(world, seen), Date.now()];
    try {
      for (const step of steps) {
        if (step.do === "fault") {
          await faults.inject(step);
          note(step.says);
        } else {
          note(step.says);
          const started = Date.now();
          await carryOut(rig, step, world, step.world);
          history.changes.push({ step, before: world, began: started, ended: Date.now() });
        }
        world = step.world;
        await sleep(step.pauseMs);
      }
    } finally {
      await faults.healed();
    }
    const healedAt = Date.now();
    note(`check round ${index + 1}`);
    seen = passed(await settle(rig, world, history));
    const [chaos, recovery] = [healedAt - began, Date.now() - healedAt].map((ms) => Math.round(ms / 1000));
    console.log(
      `Round ${index + 1} of ${rounds.length} passed: ${chaos} s of faults, ${recovery} s to settle`,
    );
  }

  passed({ seen, wrong: await plantDamage(rig, world, seen) });
  console.log("The checks caught the planted damage");
  return faults.counts;
}
