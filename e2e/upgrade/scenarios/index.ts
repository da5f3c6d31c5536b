import type { Scenario } from "../scenario.ts";
import { adminsNamespace } from "./admins-namespace.ts";
import { adoption } from "./adoption.ts";
import { clusterEnvelope, tenantEnvelope } from "./envelopes.ts";
import { heldRemoval } from "./held-removal.ts";
import { placedHooks } from "./hooks.ts";
import { madeNamespace } from "./made-namespace.ts";
import { override } from "./override.ts";
import { editedPack, untouchedPack } from "./packs.ts";
import { dividedRollout, rolloutBetweenStages, rolloutInMidStage, storedApproval } from "./rollouts.ts";
import { unusedToken } from "./token.ts";
import { unlabelledNamespace } from "./unlabelled.ts";

export const SCENARIOS: Scenario[] = [
  untouchedPack(),
  editedPack(),
  placedHooks(),
  clusterEnvelope(),
  tenantEnvelope(),
  override(),
  rolloutInMidStage(),
  rolloutBetweenStages(),
  dividedRollout(),
  storedApproval(),
  heldRemoval(),
  unusedToken(),
  unlabelledNamespace(),
  adminsNamespace(),
  madeNamespace(),
  adoption(),
];
