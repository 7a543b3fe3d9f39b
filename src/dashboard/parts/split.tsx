import type { ComponentChildren, VNode } from "preact";
import { useRef } from "preact/hooks";
import { linkTo } from "../route.ts";

export const PAGE = 25;

/** The list's first entry shows until one is chosen. It stays when the order changes, since a user is reading it. */
export function useShown(chosen: string | undefined, first: string | undefined): string | undefined {
  const kept = useRef(first);
  kept.current ??= first;
  return chosen ?? kept.current;
}

interface SplitProps {
  section: string;
  /** On a narrow screen there is room only for the list or for what was chosen from it. */
  hasChoice: boolean;
  list: ComponentChildren;
  children: ComponentChildren;
}

export function Split({ section, hasChoice, list, children }: SplitProps): VNode {
  const main = useRef<HTMLElement>(null);
  return (
    <div class="split" data-shows={hasChoice ? "choice" : "list"}>
      <nav class="list" aria-label={`All ${section}`}>
        <button type="button" class="skip" onClick={() => main.current?.focus()}>
          Skip the list
        </button>
        {list}
      </nav>
      <main ref={main} tabIndex={-1}>
        <a class="back" href={linkTo(section)}>
          ‹ All {section}
        </a>
        {children}
      </main>
    </div>
  );
}

interface EntryProps {
  href: string;
  isCurrent: boolean;
  title: string;
  badge: VNode;
  /** The first is cut short where there is no room for all. */
  facts: string[];
}

export function ListEntry({ href, isCurrent, title, badge, facts: [first, ...others] }: EntryProps): VNode {
  return (
    <li>
      <a class="entry" href={href} aria-current={isCurrent ? "true" : undefined}>
        <strong>{title}</strong>
        <span class="facts">
          {badge}
          <span class="first" title={first}>
            {first}
          </span>
          {others.length > 0 && <span>{others.map((fact) => `· ${fact}`).join(" ")}</span>}
        </span>
      </a>
    </li>
  );
}
