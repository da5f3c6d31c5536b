import { step, type Step } from "../rig/steps.ts";

const HOUR = 3_600_000;

/** Steps that chance seldom puts together. Each of these may open a round. */
export const RACES: Step[][] = [
  // An object moves to a placement that cannot send it to one member yet.
  [
    step("delete-placement", "right", 3),
    step("stall-link-up", "b", 0, 8000),
    step("create-placement", "right", 0),
    step("hand-over", "shared/one", 2.5),
  ],
  // A placement is deleted before the hub agent knows which of its bindings exist.
  [
    step("delete-placement", "packed", 3),
    step("lag-watch", "resourcebindings", 0, 8000),
    step("lose-answer", "hub", 0, 21),
    step("create-placement", "packed", 1),
    step("delete-placement", "packed", 3),
  ],
  // The hub agent dies before it has recorded what it sent, and a withdrawal of that is called off once.
  [
    step("delete-placement", "packed", 5),
    step("edit", "packed/extra", 1),
    step("crash-before-write", "hub", 0, 8),
    step("create-placement", "packed", 0.5),
    step("partition", "b", 0, 50_000),
    step("delete", "packed/extra", 25),
    step("mistype-clusters", "packed", 5),
    step("approve", "packed", 2),
    step("correct-placement", "packed", 2),
    step("delete-placement", "packed", 0),
  ],
  // The hub agent dies before it has written a new binding's status, and that binding's member is removed.
  [
    step("delete-placement", "packed", 5),
    step("crash-after-write", "hub", 0, 2),
    step("create-placement", "packed", 0.1),
    step("leave", "b", 0),
    step("partition", "b", 0, 25_000),
    step("join", "b", 5),
  ],
  // A member that is held still loses its agent and an object, while a newer version of that waits.
  [
    step("suspend", "b", 2),
    step("edit", "shop/one", 0),
    step("delete-placement", "packed", 1),
    step("terminate", "b", 0),
    step("delete-on-member", "shop/one on b", 0),
    step("terminate", "hub", 6),
  ],
  // Pods fail on the preferred member for long enough that the work leaves and a return is called off.
  [step("break-pods", "b", 50, 70_000)],
  // Pods fail on one member after another, under two leaders.
  [
    step("break-pods", "b", 25, 150_000),
    ...["a", "c", "d"].map((member) => step("break-pods", member, 4, 120_000)),
    step("terminate", "hub", 70),
  ],
  // A bad revision stays for longer than work may be unhealthy.
  [step("edit-broken", "homing", 0), step("edit-broken", "roaming", 35)],
  // The hub's clock is put right during a soak.
  [step("skew-clock", "hub", 29, HOUR), step("edit", "staged/web", 2)],
];
