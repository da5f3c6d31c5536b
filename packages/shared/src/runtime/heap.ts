import { setFlagsFromString } from "node:v8";

/**
 * V8 sizes its heap by the machine's memory, and after a burst would hold several times what an agent uses. These
 * two settings are read at each collection, so they work however the process was started. Neither is a limit.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=50");
}
