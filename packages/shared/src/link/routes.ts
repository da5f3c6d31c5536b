import * as z from "zod";
import { DNS_LABEL } from "../api/schema.ts";

/** The gateway's HTTPS routes. All but `ca` and `join` take a member's JWT as a bearer token. */
export const ROUTE = {
  /** GET: the CA certificate, in PEM. A member checks it against its token's pin. */
  ca: "/v1/ca",
  /** POST `joinRequest`, answered by `joinResponse`. */
  join: "/v1/join",
  /** POST: the hub forgets the member. */
  leave: "/v1/leave",
  /** POST `rotateRequest`: the hub replaces the member's key. */
  rotate: "/v1/rotate",
  /** The WebSocket. */
  link: "/v1/link",
  /** A further WebSocket, which a member dials for each request of a user. */
  stream: "/v1/stream",
} as const;

/** In every certificate that the hub issues for itself, so that a member can verify it at any address. */
export const HUB_SERVER_NAME = "hub.fleetward.internal";

export const MAX_REQUEST_BYTES = 16_384;

const publicKey = z.string().regex(/^[-\w]{43}$/);

export const joinRequest = z.object({
  tokenId: z.string().regex(/^[a-z0-9]{10}$/),
  secret: z.string().max(128),
  name: z.string().regex(DNS_LABEL),
  clusterId: z.string().min(1).max(64),
  publicKey,
  /** A JWT signed with that key, whose audience is the token's id. */
  proof: z.string().max(2048),
});
export type JoinRequest = z.infer<typeof joinRequest>;

export const joinResponse = z.object({ hubId: z.string().min(1).max(64) });

/** The new key, and a JWT signed with it whose audience is the route. */
export const rotateRequest = joinRequest.pick({ publicKey: true, proof: true });
export type RotateRequest = z.infer<typeof rotateRequest>;

/** The body of every answer that is not a success, that to a WebSocket upgrade included. */
export const refusal = z.object({ reason: z.string().max(64), message: z.string().max(1000) });

export const REFUSAL = {
  badRequest: "BadRequest",
  tokenRevoked: "TokenRevoked",
  tokenInvalid: "TokenInvalid",
  tokenExpired: "TokenExpired",
  tokenUsed: "TokenUsed",
  /** The token was made for another name. */
  nameNotAllowed: "NameNotAllowed",
  nameTaken: "NameTaken",
  /** The hub has no member of that name and key. */
  unknownMember: "UnknownMember",
  unauthenticated: "Unauthenticated",
  /** Another agent of the same member holds a live link. */
  alreadyConnected: "AlreadyConnected",
  /** Comes with a Retry-After header. */
  tooManyRequests: "TooManyRequests",
  unavailable: "Unavailable",
} as const;

/** The header in which an agent process names itself, so that the hub can tell a reconnect from a rival. */
export const INSTANCE_HEADER = "fleetward-instance";
