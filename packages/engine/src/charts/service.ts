import type { Chart } from "@fleetward/shared/api/chart";
import type { ServedApis } from "@fleetward/shared/api/served-apis";
import type { JsonRecord } from "@fleetward/shared/data/json";
import type { Manifest } from "../objects/manifest-set.ts";
import type { Unpacked } from "../objects/unpack.ts";
import { Questions } from "./questions.ts";

/** What a chart can tell about a member. */
export interface MemberView {
  kubernetesVersion?: string | undefined;
  apis?: ServedApis | undefined;
  /** Only where it matters, since members that differ in it share nothing. */
  name?: string | undefined;
}

export interface RenderRequest {
  /** The Chart's recipe. */
  manifest: Manifest;
  /** From the member's Overrides. */
  values: JsonRecord;
  view: MemberView;
}

export interface ChartContents extends Unpacked {
  /** By key, why the Chart or its placement may not carry an object. It is among `manifests` even so. */
  refusals: Map<string, string>;
}

/** What selections and renderings ask about charts. The hub's `charts` stage answers, or else the command does. */
export class ChartService {
  /** The digest of a Chart's version. */
  readonly pins = new Questions<Chart, string>();
  readonly renderings = new Questions<RenderRequest, ChartContents>();
}
