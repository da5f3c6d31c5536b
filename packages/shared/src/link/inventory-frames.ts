// Apart from the schemas, since the hub's inventory worker does without the schema library to save memory.

export const INVENTORY_LIMITS = {
  /** A batch's JSON, once it is inflated. */
  inflatedBytes: 8 << 20,
  /** Items of an `offer`, and objects or deletions of a `put`. */
  itemsPerBatch: 1000,
  kinds: 5000,
  /** The most inventory that a member's report waits behind on the link. */
  frameBytes: 64 << 10,
  /** The parts of one batch. */
  parts: 16,
} as const;

/** A part's first byte. No deflate stream starts with either, since both name its reserved block type. */
const [MORE, LAST] = [0b110, 0b111];

/** The frames that carry a deflated batch. Each is acknowledged before the next, so other messages pass between. */
export function framesOf(batch: Buffer): Buffer[] {
  const { frameBytes } = INVENTORY_LIMITS;
  const count = Math.ceil(batch.length / frameBytes);
  if (count <= 1) return [batch];
  return Array.from({ length: count }, (_, i) =>
    Buffer.concat([
      Buffer.of(i + 1 < count ? MORE : LAST),
      batch.subarray(i * frameBytes, (i + 1) * frameBytes),
    ]),
  );
}

/** Puts one link's frames together again. */
export class BatchJoiner {
  #parts: Buffer[] = [];

  get underWay(): boolean {
    return this.#parts.length > 0;
  }

  /** Gives the batch once it is whole. It throws for a frame that breaks the protocol. */
  add(frame: Uint8Array): Uint8Array | undefined {
    const [mark] = frame;
    if (mark !== MORE && mark !== LAST) {
      if (this.underWay) throw new Error("an inventory batch came between the parts of another");
      return frame;
    }
    const { frameBytes, parts } = INVENTORY_LIMITS;
    if (frame.length > frameBytes + 1 || this.#parts.length === parts)
      throw new Error(`an inventory batch has at most ${parts} parts of ${frameBytes} bytes`);
    this.#parts.push(Buffer.from(frame.subarray(1)));
    return mark === LAST ? Buffer.concat(this.#parts.splice(0)) : undefined;
  }
}
