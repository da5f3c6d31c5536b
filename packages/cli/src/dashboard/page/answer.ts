import { useEffect, useState } from "preact/hooks";
import { ask } from "./server-calls.ts";

export interface Answer<T> {
  /** While it is busy, these two are still those of the call before. */
  value?: T;
  failure?: string;
  busy: boolean;
}

/** The command's answer to a call. It asks again when the call or `attempt` changes. */
export function useAnswer<T>(call: string | undefined, attempt = 0): Answer<T> {
  const wanted = `${attempt} ${call}`;
  const [last, setLast] = useState<Omit<Answer<T>, "busy"> & { to?: string }>({});
  useEffect(() => {
    const stop = new AbortController();
    const settle = (outcome: Omit<Answer<T>, "busy">): void => {
      if (!stop.signal.aborted) setLast({ ...outcome, to: wanted });
    };
    if (call === undefined) settle({});
    else
      ask<T>(call, stop.signal).then(
        (value) => settle({ value }),
        (error: unknown) => settle({ failure: error instanceof Error ? error.message : String(error) }),
      );
    return () => stop.abort();
  }, [wanted]);
  return call === undefined ? { busy: false } : { ...last, busy: last.to !== wanted };
}
