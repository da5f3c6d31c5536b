import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Notice, Tone, Verdict } from "../model.ts";

const RING = "M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 1 0 0-13";

/** Each tone has a shape of its own, so that colour is never the only sign. */
const SHAPES: Record<Tone, string> = {
  ok: `${RING}M5.2 8.2l2 2 3.6-4`,
  busy: `${RING}M8 4.5V8l2.5 1.5`,
  waiting:
    "M3.5 2h9a1.5 1.5 0 0 1 1.5 1.5v9a1.5 1.5 0 0 1-1.5 1.5h-9a1.5 1.5 0 0 1-1.5-1.5v-9a1.5 1.5 0 0 1 1.5-1.5M6.4 5.5v5M9.6 5.5v5",
  away: `${RING}M3.5 12.5l9-9`,
  bad: "M8 1.8l6.7 12H1.3zM8 6.4v3M8 11.6v.1",
};

export function Icon({ tone }: { tone: Tone }): VNode {
  return (
    <svg class={`icon ${tone}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={SHAPES[tone]} />
    </svg>
  );
}

export function Badge({ tone, state }: Verdict): VNode {
  return (
    <span class={`badge ${tone}`} title={state}>
      <Icon tone={tone} />
      <span>{state}</span>
    </span>
  );
}

/** Shows what a message puts between backticks as code. */
export function Prose({ text = "" }: { text: string | undefined }): VNode {
  return <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? <code>{part}</code> : part))}</>;
}

export function Banner({ tone, title, detail }: Notice): VNode {
  return (
    <div class={`banner ${tone}`} role="alert">
      <Icon tone={tone} />
      <p>
        <strong>{title}</strong> <Prose text={detail} />
      </p>
    </div>
  );
}

export function Empty({ title, detail }: { title: string; detail?: string }): VNode {
  return (
    <div class="empty">
      <strong>{title}</strong>
      <p>
        <Prose text={detail} />
      </p>
    </div>
  );
}

export function Card({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section class="card" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Command({ text }: { text: string }): VNode {
  const [label, setLabel] = useState("Copy");
  const copy = (): void => {
    navigator.clipboard.writeText(text).then(
      () => setLabel("Copied"),
      () => setLabel("Copying is blocked"),
    );
  };
  return (
    <div class="command">
      <code>{text}</code>
      <button onClick={copy} onBlur={() => setLabel("Copy")} aria-live="polite">
        {label}
      </button>
    </div>
  );
}
