// The address that the command prints has this run's token as its path. The page moves the token to the browser's
// storage, which no other port can read, so that the address bar holds nothing secret.

const STORED_AS = "fleetward-token";

let token = location.pathname.split("/")[1] ?? "";
history.replaceState(null, "", `/${location.hash}`);
try {
  if (token) localStorage.setItem(STORED_AS, token);
  else token = localStorage.getItem(STORED_AS) ?? "";
} catch {
  // With storage blocked, the token lasts until the page is reloaded.
}

/** Calls back when another tab has opened the address of a new run. Gives the function that stops this. */
export function onNewToken(heard: () => void): () => void {
  const listen = ({ key, newValue }: StorageEvent): void => {
    if (key !== STORED_AS || !newValue) return;
    token = newValue;
    heard();
  };
  addEventListener("storage", listen);
  return () => removeEventListener("storage", listen);
}

export function pathTo(call: string): string {
  return `/${token || "no-token"}/${call}`;
}

export async function ask<T>(call: string, signal: AbortSignal): Promise<T> {
  const response = await fetch(pathTo(call), { signal }).catch(() => {
    throw new Error("`fleetward dashboard` does not answer; check that it is still running");
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as T;
}
