import { recordAt, recordsAt, stringAt, valueAt } from "../data/json.ts";
import type { KubeObject } from "../kube/resource.ts";
import { dropCreationTime, dropDefaults } from "./dropping.ts";
import { podNeeds } from "./references.ts";
import { STAGE, type KindRules } from "./rules.ts";

export const TEMPLATE = ["spec", "template", "spec"];
export const CONTAINER_LISTS = ["initContainers", "containers"];

function defaultPullPolicy(image = ""): string {
  const [name = "", digest] = image.split("@");
  const tag = /:([^:/]+)$/.exec(name)?.[1] ?? (digest ? undefined : "latest");
  return tag === "latest" ? "Always" : "IfNotPresent";
}

function stripPodSpec(copy: KubeObject, source: KubeObject, path: string[]): void {
  const spec = recordAt(copy, ...path);
  if (!spec) return;
  dropCreationTime(valueAt(copy, ...path.slice(0, -1)));
  if (spec.serviceAccount === spec.serviceAccountName) delete spec.serviceAccount;
  for (const list of CONTAINER_LISTS) {
    for (const container of recordsAt(spec, list)) {
      dropDefaults(container, source, [...path, list, { name: container.name }], {
        imagePullPolicy: defaultPullPolicy(stringAt(container, "image")),
      });
    }
  }
}

/** The rules of a kind that runs pods from the spec at `path`, followed by its own. */
export function runningPods(path: string[], own: KindRules): KindRules {
  return {
    ...own,
    stage: STAGE.workloads,
    podSpec: path,
    needs: (object) => podNeeds(object, path),
    strip(copy, source) {
      stripPodSpec(copy, source, path);
      own.strip?.(copy, source);
    },
    complete(copy) {
      const spec = recordAt(copy, ...path);
      // Left on a member, the old alias would bring back a name that was removed.
      if (spec?.serviceAccountName) spec.serviceAccount = spec.serviceAccountName;
      own.complete?.(copy);
    },
  };
}
