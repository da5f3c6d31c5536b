import { expect, test } from "vitest";
import { takeBack } from "./take-back.ts";

function volume(persistentVolumeReclaimPolicy: string, phase?: string) {
  const metadata = { name: "data" };
  return {
    apiVersion: "v1",
    kind: "PersistentVolume",
    metadata,
    spec: { persistentVolumeReclaimPolicy },
    status: { phase },
  };
}

const sent = (policy: string) => ({ delivered: { manifest: volume(policy) } });

test.each([
  ["Released", "says Delete", sent("Delete"), true],
  ["Released", "is not known yet", {}, true],
  ["Released", "says Retain", sent("Retain"), false],
  ["Released", "has been taken back", { removal: "Keep" }, false],
  ["Bound", "says Delete", sent("Delete"), false],
])(
  "whether a %s volume with Retain is left alone, if the hub's manifest %s",
  async (phase, _name, known, isLeft) => {
    const access = { live: new Map(), writer: { read: async () => volume("Retain", phase) } };
    const key = "/PersistentVolume//data";
    const refusal = await takeBack(
      access,
      { key, binding: {}, ...known },
      { key },
      { since: "2030-01-01T00:00:00Z" },
    ).catch(({ message }) => message);
    expect(refusal).toEqual(isLeft ? expect.stringContaining("its claim is gone") : undefined);
  },
);
