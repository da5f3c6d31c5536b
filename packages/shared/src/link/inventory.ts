import * as z from "zod";
import { inventoryRules, inventoryStatus } from "../api/inventory.ts";
import type { KubeObject } from "../kube/resource.ts";
import { INVENTORY_LIMITS } from "./inventory-frames.ts";
import { kubeObject } from "./shape.ts";

/** Nothing in this file is sent unless both `hello` and `welcome` name this feature. */
export const INVENTORY_FEATURE = "inventory";

const word = z.string().max(512);
/** `group/Kind`. */
const kind = word.regex(/^[^/]*\/[^/]+$/);

const sharedKind = z.object({
  kind,
  apiVersion: word,
  plural: word,
  namespaced: z.boolean(),
  aliases: z.array(word).max(64),
});
export type SharedKind = z.infer<typeof sharedKind>;

/** One binary frame from a member: deflateRaw of this JSON. The next may follow only the hub's `inventoryAck`. */
export const inventoryBatch = z.discriminatedUnion("op", [
  /** All that is shared now. The hub drops every other kind, except in the groups whose discovery failed. */
  z.object({
    op: z.literal("kinds"),
    kinds: z.array(sharedKind).max(INVENTORY_LIMITS.kinds),
    undecidedGroups: z.array(word).max(INVENTORY_LIMITS.kinds),
    /** Unless it is true, the hub stores no literal `env` value of this member, whatever it is sent. */
    envValues: z.boolean().optional(),
  }),
  /**
   * A page of a full listing, as namespace, name and `objectVersion`. After `last`, the hub drops the kind's
   * objects that were not offered since `first`.
   */
  z.object({
    op: z.literal("offer"),
    kind,
    apiVersion: word,
    first: z.boolean(),
    last: z.boolean(),
    items: z.array(z.tuple([z.string(), z.string(), z.string()])).max(INVENTORY_LIMITS.itemsPerBatch),
  }),
  z.object({
    op: z.literal("put"),
    kind,
    objects: z.array(kubeObject).max(INVENTORY_LIMITS.itemsPerBatch),
    deleted: z.array(z.tuple([z.string(), z.string()])).max(INVENTORY_LIMITS.itemsPerBatch),
  }),
]);
export type InventoryBatch = z.infer<typeof inventoryBatch>;

/** Differs whenever the object does, even after it was deleted and made again. */
export function objectVersion({ metadata }: KubeObject): string {
  return `${metadata.uid ?? ""}:${metadata.resourceVersion ?? ""}`;
}

/** What the hub asks for. Sent after `welcome`, when it changes, and to have every kind listed again. */
export const inventoryRequest = z.object({
  type: z.literal("inventory"),
  rules: inventoryRules,
  /** Whether the hub takes a long batch in parts, as `framesOf` cuts it. */
  parts: z.boolean().optional(),
});

/** The answer to each batch. `want` has the indexes of the offered items that the hub does not have as offered. */
export const inventoryAck = z.object({
  type: z.literal("inventoryAck"),
  want: z.array(z.int().min(0)).max(INVENTORY_LIMITS.itemsPerBatch).optional(),
  refused: z.enum(["OverQuota", "Unavailable"]).optional(),
});
export type InventoryAck = z.infer<typeof inventoryAck>;

/** Sent when it changes. It holds no counts, so that a busy member causes no writes on the hub. */
export const inventoryState = inventoryStatus.extend({ type: z.literal("inventoryState") });
export type InventoryState = z.infer<typeof inventoryState>;
