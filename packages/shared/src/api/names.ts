export const GROUP = "fleetward.dev";
export const API_VERSION = `${GROUP}/v1`;

export const LABEL = {
  /** On members: a placed object. */
  managed: `${GROUP}/managed`,
  /** On the hub: an object that the hub agent generates, and guards. */
  generated: `${GROUP}/generated`,
  /** Any other object of Fleetward's own, such as a join token or a guard. */
  component: `${GROUP}/component`,
  /** On a member's namespace: "true" lets Placements in, and any other value keeps them out. */
  allowPlacements: `${GROUP}/allow-placements`,
  templates: `${GROUP}/templates`,
  /** "true" on a ConfigMap or Secret whose contents are placed instead of it. */
  envelope: `${GROUP}/envelope`,
  /** "true" on an envelope or Chart that may carry anything, and on such a Chart's values. Only writers of ClusterPlacements may write it. */
  clusterWide: `${GROUP}/cluster-wide`,
  /** On the envelopes that `fleetward pack` prints: the pack's name. */
  pack: `${GROUP}/pack`,
  placement: `${GROUP}/placement`,
  member: `${GROUP}/member`,
} as const;

export const ANNOTATION = {
  /** The placed object's own key. A child that inherits it does not match it. */
  object: `${GROUP}/object`,
  /** The keys of the placements that hold the object, separated by commas. */
  placement: `${GROUP}/placement`,
  hub: `${GROUP}/hub`,
  digest: `${GROUP}/digest`,
  /** For each of those placements, the hub's time when it first sent the object. */
  since: `${GROUP}/since`,
  /** For each of those placements, where on the hub the object came from, if not from its namesake. */
  origin: `${GROUP}/origin`,
  /** `Disabled` on a placed object that the member's guard lets anyone change. */
  guard: `${GROUP}/guard`,
  /** The fields of a placed object that are left to the member, as a JSON list of pointers. */
  ignored: `${GROUP}/ignored`,
  /** Those of them that lie inside atomic values, a path on each line, for the guard. */
  ignoredInAtomic: `${GROUP}/ignored-in-atomic`,
  /** The fields that were left out of a placed object because the member's schema lacks them, a pointer on each line. */
  unknownFields: `${GROUP}/unknown-fields`,
  /** What controllers have added to the atomic lists and maps of a placed object: one path on each line. */
  added: `${GROUP}/added`,
  /** On a workload that an autoscaler has a say in: its manifest's count, as `/spec/replicas=3`, then `targeted` if one names it. */
  autoscaled: `${GROUP}/autoscaled`,
  /** On an object that was shared: the most cautious `onRemove` of the placements that have let go of it. */
  onRemove: `${GROUP}/on-remove`,
  /** On a namespace that a member agent made because an object needed it: the hub's id. */
  createdFor: `${GROUP}/created-for`,
  /** On a namespace that a member agent made: the hub's id, and the hub namespace that its first object came from. */
  createdFrom: `${GROUP}/created-from`,
  /** On a placed object: `Created` by Fleetward, or `Adopted` and so never removed. */
  provenance: `${GROUP}/provenance`,
  /** On data that a member kept from going along with another object: that object's key. */
  keptFrom: `${GROUP}/kept-from`,
  /** On a released object: the hub and placements that may take it back, and its provenance. */
  released: `${GROUP}/released`,
  keep: `${GROUP}/keep`,
  /** On an object: a whole number. It is applied once the placement's objects with lower ones are healthy. */
  wave: `${GROUP}/wave`,
  /** On a hook's object on a member: the run of hooks that made it. */
  hookRun: `${GROUP}/hook-run`,
  /** On a placement: a new value has its failed hooks run again. */
  retry: `${GROUP}/retry`,
  /** On an AppliedBinding: the digest of its stored copy while that is current, and else `behind`. */
  seal: `${GROUP}/seal`,
  /** On an envelope: the kinds that it may carry, as `Deployment.apps`, separated by commas. */
  kinds: `${GROUP}/kinds`,
  /** On what the hub keeps for a Chart: the Chart's `namespace/name`, and since when there has been none. */
  chart: `${GROUP}/chart`,
  unusedSince: `${GROUP}/unused-since`,
  /** On a pack's head: its parts in order, as `Kind/name`, separated by commas. */
  packParts: `${GROUP}/pack-parts`,
  /** On a pack's part: the name of its head. */
  packHead: `${GROUP}/pack-head`,
  /** On a head and its parts: the version of the pack that they belong to. */
  packDigest: `${GROUP}/pack-digest`,
  /** On the hub's guard, and on the role that reads its Lease: the namespace of the hub agent. */
  namespace: `${GROUP}/namespace`,
  /** On the hub's Lease: where followers relay links to. */
  address: `${GROUP}/address`,
  /** On the hub's Lease: the sorts of status that a new leader has yet to check, separated by commas. */
  catchingUp: `${GROUP}/catching-up`,
  /** On a placement: the tokens of the held removals that a person has approved. */
  approvedRemovals: `${GROUP}/approved-removals`,
  /** On a placement: the token of the move of work with volumes that a person has approved. */
  approvedMove: `${GROUP}/approved-move`,
  /** On a placement with a count: its key, its UID and its members, separated by commas. */
  picked: `${GROUP}/picked`,
  /** On a placement: the token of the withheld objects that a person has approved sending. */
  approvedWithheld: `${GROUP}/approved-withheld`,
  /** On a placement: what the hub remembers of its Overrides, as JSON. */
  overrideRecord: `${GROUP}/override-record`,
  /** "true" on a placement whose rollout a person has paused. */
  paused: `${GROUP}/paused`,
  /** On a placement: the token of the rollout stage that a person has approved. */
  approvedStage: `${GROUP}/approved-stage`,
  /** On a placement: `<revision number>@<nonce>`, a request to roll that revision out again. */
  undo: `${GROUP}/undo`,
  /** On a placement: a new value asks for its members and shares to be chosen afresh, once. */
  rebalance: `${GROUP}/rebalance`,
  agentVersion: `${GROUP}/agent-version`,
  /** "true" in the inventory, on an object that was too large to send whole. */
  truncated: `${GROUP}/truncated`,
} as const;

export const TAINT = {
  cordoned: `${GROUP}/cordoned`,
  draining: `${GROUP}/draining`,
} as const;

export const MANAGER = {
  /** Placed objects on a member. */
  objects: "fleetward",
  crds: "fleetward-crds",
  guards: "fleetward-guards",
  hub: "fleetward-hub",
  scheduler: "fleetward-scheduler",
  renderer: "fleetward-renderer",
  rollout: "fleetward-rollout",
  /** Who approved what, in a placement's status. */
  approvals: "fleetward-approvals",
  member: "fleetward-member",
  /** A member's stored copies, and the digests that mark them as current. */
  copies: "fleetward-copies",
  /** What status says of suspensions and maintenance windows. */
  standstill: "fleetward-standstill",
  cli: "fleetward-cli",
  /** How far a member's releases have got with their hooks. */
  hooks: "fleetward-hooks",
  /** A member agent's account of its unlocks. */
  unlock: "fleetward-unlock",
  /** `fleetward hub release`, which the hub guard knows by this name. */
  release: "fleetward-release",
} as const;

export const FINALIZER = `${GROUP}/withdraw`;

export const HUB_GUARD = "fleetward-hub-managed";
/** The guards that check a writer's rights. */
export const RIGHTS_GUARD = {
  envelopes: "fleetward-hub-envelopes",
  placements: "fleetward-hub-placements",
  overrides: "fleetward-hub-overrides",
  charts: "fleetward-hub-charts",
  values: "fleetward-hub-values",
  approvals: "fleetward-hub-approvals",
} as const;
export const HUB_LEASE = "fleetward-hub";
/** The ClusterRole that every user may read, to find the Lease. */
export const LEASE_READER = "fleetward-lease-reader";
export const HUB_NAMESPACE = "fleetward-system";
export const MEMBER_NAMESPACE = "fleetward-member";

export const CONDITION = {
  joined: "Joined",
  guarded: "Guarded",
  scheduled: "Scheduled",
  rendered: "Rendered",
  matched: "Matched",
  applied: "Applied",
  healthy: "Healthy",
  ready: "Ready",
  unlocked: "Unlocked",
  orphaned: "Orphaned",
  copyFailed: "CopyFailed",
  suspended: "Suspended",
  windowOpen: "WindowOpen",
} as const;

/** Every reason of a condition, a problem or an Event. */
export const REASON = {
  // Membership
  joined: "Joined",
  notJoined: "NotJoined",
  joinRefused: "JoinRefused",
  keyRotated: "KeyRotated",
  left: "Left",
  removed: "Removed",
  connected: "Connected",
  disconnected: "Disconnected",
  clusterUnreachable: "ClusterUnreachable",
  guarded: "Guarded",
  guardMissing: "GuardMissing",
  // On the hub
  scheduled: "Scheduled",
  bindingFailed: "BindingFailed",
  noMembers: "NoMembers",
  unschedulable: "Unschedulable",
  failingOver: "FailingOver",
  moveHeld: "MoveHeld",
  failoverPaused: "FailoverPaused",
  moveDue: "MoveDue",
  notMoved: "NotMoved",
  moved: "Moved",
  moveCalledOff: "MoveCalledOff",
  returnDue: "ReturnDue",
  returnWaits: "ReturnWaits",
  returning: "Returning",
  rendered: "Rendered",
  matched: "Matched",
  noObjects: "NoObjects",
  sourceUnavailable: "SourceUnavailable",
  kindNotServed: "KindNotServed",
  notAllowed: "NotAllowed",
  templatesUndecided: "TemplatesUndecided",
  invalidHealthRule: "InvalidHealthRule",
  sameCluster: "SameCluster",
  overLimit: "OverLimit",
  invalidEnvelope: "InvalidEnvelope",
  packIncomplete: "PackIncomplete",
  chartFailed: "ChartFailed",
  overrideFailed: "OverrideFailed",
  overrideMissing: "OverrideMissing",
  overridesUnavailable: "OverridesUnavailable",
  omissionLapsed: "OmissionLapsed",
  matchesNothing: "MatchesNothing",
  removalHeld: "RemovalHeld",
  rollingOut: "RollingOut",
  waitingForApproval: "WaitingForApproval",
  approved: "Approved",
  rolloutPaused: "RolloutPaused",
  rolloutFailed: "RolloutFailed",
  rolledBack: "RolledBack",
  withdrawing: "Withdrawing",
  memberUnreachable: "MemberUnreachable",
  awaitingReport: "AwaitingReport",
  waiting: "Waiting",
  dependsOnCycle: "DependsOnCycle",
  suspended: "Suspended",
  resumed: "Resumed",
  waitingForWindow: "WaitingForWindow",
  invalidWindow: "InvalidWindow",
  failoverBlocked: "FailoverBlocked",
  windowOpen: "WindowOpen",
  forced: "Forced",
  ready: "Ready",
  // On a member
  pending: "Pending",
  applied: "Applied",
  applyFailed: "ApplyFailed",
  alreadyExists: "AlreadyExists",
  foreignNamespace: "ForeignNamespace",
  conflict: "Conflict",
  deletionBlocked: "DeletionBlocked",
  drifted: "Drifted",
  contested: "Contested",
  unlocked: "Unlocked",
  locked: "Locked",
  rewritten: "Rewritten",
  unknownField: "UnknownField",
  immutable: "Immutable",
  invalidWave: "InvalidWave",
  hookFailed: "HookFailed",
  resultUnknown: "ResultUnknown",
  controllerDenied: "ControllerDenied",
  fieldsAdded: "FieldsAdded",
  healthy: "Healthy",
  progressing: "Progressing",
  unhealthy: "Unhealthy",
  orphaned: "Orphaned",
  copyFailed: "CopyFailed",
  noFailure: "NoFailure",
  // In the inventory
  notShared: "NotShared",
  discoveryFailed: "DiscoveryFailed",
  watchFailed: "WatchFailed",
  overQuota: "OverQuota",
  storeUnavailable: "StoreUnavailable",
} as const;
