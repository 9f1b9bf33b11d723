/** @jsxImportSource ../jsx */
import type { Child, Markup, Parent } from "../jsx/jsx-runtime.ts";

export function Card({ title, aside, children }: Parent & { title: string; aside?: Child }): Markup {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside && <div class="aside">{aside}</div>}
      </header>
      {children}
    </section>
  );
}

export function Empty({ children }: Parent): Markup {
  return <p class="empty">{children}</p>;
}

/** Content that may be too wide or too long. It takes focus, so that a keyboard can scroll it. */
export function Scroller({ label, look = "", children }: Parent & { label: string; look?: string }): Markup {
  return (
    // biome-ignore lint/a11y: no semantic element stands for a scrolling area.
    <div class={`scroller ${look}`} role="group" aria-label={label} tabindex="0">
      {children}
    </div>
  );
}

/** The server does not know the reader's time zone, so public/times.js words it again. */
export function Time({ at, precise }: { at: string; precise?: boolean }): Markup {
  return (
    <time datetime={at} title={at} data-precise={precise} hx-morph-skip-children>
      {at.slice(0, 16).replace("T", " ")} UTC
    </time>
  );
}

/** Names and values. A name without a value is left out. */
export function Facts({ facts }: { facts: Record<string, Child> }): Markup {
  const known = Object.entries(facts).filter(([, value]) => value);
  return (
    <dl class="facts">
      {known.map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Ungated(): Markup {
  return (
    <span class="tag waiting" title="No gate is configured, so merges are unchecked.">
      ungated
    </span>
  );
}
