import { recordAt, recordsAt, stringAt } from "../data/json.ts";
import { wasWritten } from "./authorship.ts";
import type { KindRules } from "./rules.ts";

export const service: KindRules = {
  strip(copy, source) {
    const spec = recordAt(copy, "spec") ?? {};
    // An address belongs to one cluster's range, even when a person chose it.
    if (spec.clusterIP !== "None") delete spec.clusterIP;
    delete spec.clusterIPs;
    for (const field of ["ipFamilies", "ipFamilyPolicy", "healthCheckNodePort"]) {
      if (!wasWritten(source, "f:spec", `f:${field}`)) delete spec[field];
    }
    for (const port of recordsAt(spec, "ports")) {
      const item = `k:${JSON.stringify({ port: port.port, protocol: port.protocol })}`;
      if (!wasWritten(source, "f:spec", "f:ports", item, "f:nodePort")) delete port.nodePort;
    }
  },
};

export const serviceAccount: KindRules = {
  strip(copy) {
    const generated = new RegExp(`^${RegExp.escape(copy.metadata.name)}-(token|dockercfg)-[a-z0-9]{5}$`);
    for (const field of ["secrets", "imagePullSecrets"]) {
      const kept = recordsAt(copy, field).filter(
        (reference) => !generated.test(stringAt(reference, "name") ?? ""),
      );
      if (kept.length > 0) copy[field] = kept;
      else delete copy[field];
    }
  },
};
