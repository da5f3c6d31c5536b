// Whether a release of which the member has no record is new to it, or was installed by Helm or an earlier agent.
import { REASON } from "@fleetward/shared/api/names";
import { firstBy } from "@fleetward/shared/data/order";
import { runsOnChange } from "@fleetward/shared/kinds/helm-hooks";
import { rulesFor } from "@fleetward/shared/kinds/index";
import { isContainer } from "@fleetward/shared/kinds/removal";
import { kindOfKey } from "@fleetward/shared/kube/object-key";
import { inParallel } from "@fleetward/shared/runtime/parallel";
import { ignoredPaths, settingsOf } from "../bindings/settings.ts";
import type { Assignment, Obstacle } from "../bindings/state.ts";
import { isStale, ObjectProblem } from "../objects/errors.ts";
import { isPlacedBy, mayTake } from "../objects/marks.ts";
import type { Finding } from "../order/progress.ts";
import { whyNotAdopted } from "./adopt.ts";
import type { Context } from "./context.ts";
import { namespaceBlocker } from "./namespace-check.ts";
import { failure } from "./result.ts";
import { pathsToChange } from "./update.ts";

const READS_AT_ONCE = 8;

interface Presence {
  key: string;
  /** `placed` is by this placement, and `found` is by anyone else. */
  state: "missing" | "found" | "placed";
  differs: boolean;
}

function recalled({ live }: Context, { binding, key, delivered, receipt }: Assignment): Presence | undefined {
  const marks = live.get(key)?.marks;
  const digest = marks?.digest ?? receipt?.digest;
  if (digest === undefined) return undefined;
  const state = !marks || isPlacedBy(marks, binding.placement) ? "placed" : "found";
  return { key, state, differs: delivered !== undefined && digest !== delivered.digest };
}

/** Throws if the object is there and the placement may not take it, since no hook is to run for such a release. */
async function lookUp({ hub, writer }: Context, { binding, key, delivered }: Assignment): Promise<Presence> {
  const preferred = delivered && (await writer.read(key));
  if (!delivered || !preferred) return { key, state: "missing", differs: delivered !== undefined };
  const { manifest } = delivered;
  const live =
    preferred.apiVersion === manifest.apiVersion
      ? preferred
      : await writer.reread(preferred, manifest.apiVersion);
  const settings = settingsOf([binding]);
  const isEntitled = mayTake(live, hub, binding.placement);
  const refusal = isEntitled ? undefined : whyNotAdopted(live, settings);
  if (refusal) throw refusal;
  const differs = (await pathsToChange(writer, manifest, ignoredPaths(settings, manifest), live)).length > 0;
  if (differs && !isEntitled && settings.existing === "AdoptIfSame") {
    const message =
      "it already exists on the member, and differs; make them agree, or set `apply.existing: Adopt`";
    throw new ObjectProblem(REASON.alreadyExists, message);
  }
  return { key, state: "found", differs };
}

/** What an uninstall leaves behind, such as a claim or a kept Secret, does not make the next install an upgrade. */
function showsInstall(objects: readonly Presence[]): boolean {
  const lasting = objects.filter(({ key }) => !rulesFor(kindOfKey(key)).data);
  const workloads = lasting.filter(({ key }) => rulesFor(kindOfKey(key)).podSpec);
  return (workloads.length > 0 ? workloads : lasting).some(({ state }) => state === "found");
}

/** Gives the object that is in the way, if it cannot be told. `all` are the release's assignments. */
export async function survey(context: Context, all: readonly Assignment[]): Promise<Finding | Obstacle> {
  const [objects, hooks, obstacles]: [Presence[], Presence[], Obstacle[]] = [[], [], []];
  await inParallel(all, READS_AT_ONCE, async (assignment) => {
    const { key, hook, brokenRule, delivered } = assignment;
    if (brokenRule || isContainer(key) || (hook && !runsOnChange(hook))) return;
    const known = recalled(context, assignment);
    if (hook) return void hooks.push(known ?? { key, state: "missing", differs: true });
    const outcome = known ? undefined : await namespaceBlocker(context, assignment);
    if (outcome) return void obstacles.push({ key, outcome });
    try {
      objects.push(known ?? (await lookUp(context, assignment)));
    } catch (error) {
      if (isStale(error)) throw error;
      obstacles.push({ key, outcome: failure(key, error, false, delivered?.manifest) });
    }
  });
  const [obstacle] = firstBy(obstacles, 1, ({ key }) => key);
  if (obstacle) return obstacle;
  const isPlaced = (objects.length > 0 ? objects : hooks).some(({ state }) => state === "placed");
  if (!isPlaced && !showsInstall(objects)) return "nothing";
  // Helm may have cleared its hooks away, so they count only in a release that this placement had.
  return [...objects, ...(isPlaced ? hooks : [])].some(({ differs }) => differs) ? "different" : "same";
}
