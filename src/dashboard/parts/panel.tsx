import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";

interface PanelProps {
  title: string;
  /** Shown opposite the title. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Panel({ title, aside, children }: PanelProps): VNode {
  return (
    <section class="panel" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <div class="aside">{aside}</div>
      </header>
      {children}
    </section>
  );
}

interface FoldProps {
  summary: ComponentChildren;
  startsOpen?: boolean;
  children: ComponentChildren;
}

/** Its content is not rendered, and so loads nothing, until it is opened. */
export function Fold({ summary, startsOpen = false, children }: FoldProps): VNode {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details class="fold" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && children}
    </details>
  );
}

/** Lets a keyboard scroll what does not fit. */
export function Scroller({ label, children }: { label: string; children: ComponentChildren }): VNode {
  return (
    // biome-ignore lint/a11y: a scrolling box needs the focus to be scrolled by keys, and is no form group
    <div class="scroller" role="group" aria-label={label} tabIndex={0}>
      {children}
    </div>
  );
}

export function Output({ label, text }: { label: string; text: string }): VNode {
  return (
    <Scroller label={label}>
      <pre class="output">{text}</pre>
    </Scroller>
  );
}
