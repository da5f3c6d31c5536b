import type { Problem } from "@fleetward/shared/api/conditions";
import type { Peak } from "@fleetward/shared/api/losses";
import type { OnRemove } from "@fleetward/shared/api/policy";
import type { Report } from "@fleetward/shared/link/protocol";
import type { Target } from "../render/target.ts";
import type { MemberObjects } from "./member-objects.ts";
import type { HoldCause } from "./removal.ts";

/** One placement on one member: what the member should run, what it has, and what it last said. */
export interface DeliveryState {
  readonly member: string;
  readonly target: Target | undefined;
  /** Whether `target` may no longer be the right one. */
  readonly isStale: boolean;
  readonly memberObjects: MemberObjects;
  /** Removals that wait for a person. */
  readonly held: ReadonlyMap<string, HoldCause>;
  readonly peaks: Peak[];
  /** Set until the unwanted objects have been judged, if the binding showed a hold when this process first met it. */
  readonly inheritsHold: boolean;
  /** When an object last left the target, or came back. */
  readonly lastMovement: number;
  readonly link: object | undefined;
  /** When the binding was started on its present link. */
  readonly openedAt: number;
  /** Whether the member has said what it holds. */
  readonly isOpen: boolean;
  /** The member's last report on this link. */
  readonly report: Report | undefined;
  /** Whether the member has reported on this link, and can see what it reported on. */
  readonly isHeard: boolean;
  /** When the member last stopped giving a current report to this leader. */
  readonly heardUntil: number | undefined;
  /** The policy under which a withdrawal was sent on this link, if one was. */
  readonly withdrawing: OnRemove | undefined;
  /** Set while a change, or the withdrawal, is held still, or waits for a placement in `spec.dependsOn`. */
  readonly waitsFor: Problem | undefined;
}
