import { recordAt, valueAt } from "../data/json.ts";
import { conditionOf, statusCount, whenCondition } from "./conditions.ts";
import { dropCreationTime, dropDefaults, dropPrefixed } from "./dropping.ts";
import { runningPods, TEMPLATE } from "./pod-spec.ts";
import { failing, progressing } from "./verdict.ts";

const GENERATED_LABELS = ["controller-uid", "job-name"].flatMap((key) => [key, `batch.kubernetes.io/${key}`]);

export const job = runningPods(TEMPLATE, {
  strip(copy, source) {
    const spec = recordAt(copy, "spec") ?? {};
    dropPrefixed(copy.metadata.annotations, "batch.kubernetes.io/job-tracking");
    dropDefaults(spec, source, ["spec"], {
      podReplacementPolicy: spec.podFailurePolicy ? "Failed" : "TerminatingOrFailed",
    });
    if (spec.manualSelector === true) return;
    delete spec.selector;
    delete spec.manualSelector;
    for (const key of GENERATED_LABELS) {
      delete copy.metadata.labels?.[key];
      delete recordAt(spec, "template", "metadata", "labels")?.[key];
    }
  },
  unhealthy(live) {
    if (conditionOf(live, "Complete", "True")) return undefined;
    const failure =
      whenCondition(live, "Failed", "True", "it has failed") ??
      whenCondition(live, "FailureTarget", "True", "it has failed");
    if (failure || valueAt(live, "spec", "suspend") === true) return failing(failure);
    const counts = ["active", "succeeded", "failed"].map((field) => `${statusCount(live, field)} ${field}`);
    return progressing(`it has not finished (pods: ${counts.join(", ")})`);
  },
  finished: (live) => ["Complete", "Failed"].some((type) => conditionOf(live, type, "True")),
});

export const cronJob = runningPods(["spec", "jobTemplate", ...TEMPLATE], {
  strip: (copy) => dropCreationTime(valueAt(copy, "spec", "jobTemplate")),
});
