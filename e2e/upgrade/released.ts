/**
 * The commit of the latest release. What users stored with it must keep working in every later commit:
 *
 * - objects of the API `fleetward.dev/v1`, with the labels and annotations that Fleetward reads or writes
 * - the Secrets that hold the hub's and the members' identities, and those of join tokens
 * - join tokens that begin with `fw1`
 * - packs and hand-written envelopes
 * - the revisions and the progress of rollouts
 * - the members' stored copies
 * - the link protocol `fleetward.v1`, since members are upgraded after their hub
 */
export const RELEASED_COMMIT = "1782aa27e4c39e8c4346b5cd7f6fccdecfb122ea";
