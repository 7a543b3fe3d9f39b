import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Prose } from "./text.tsx";

/** Stands for a whole page. */
export function Empty({ title, children }: { title: string; children: string }): VNode {
  return (
    <main class="empty">
      <h1>{title}</h1>
      <Prose text={children} />
    </main>
  );
}

/** Stands for data that has not come: a skeleton while it may, and the reason once it has failed. */
export function Pending({ error }: { error?: string }): VNode {
  return error ? (
    <Refusal message={error} />
  ) : (
    <div class="skeleton" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

/** An urgent one answers a button, which may be a long way down the page, so it scrolls into view. */
export function Refusal({ message, isUrgent }: { message: string; isUrgent?: boolean }): VNode {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (isUrgent) box.current?.scrollIntoView({ block: "nearest" });
  }, [message, isUrgent]);
  return (
    <div ref={box} class="refusal" role="alert">
      <Prose text={message} />
    </div>
  );
}
