import type { VNode } from "preact";
import { Prose } from "./prose.tsx";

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

export function Refusal({ message }: { message: string }): VNode {
  return (
    <div class="refusal" role="alert">
      <Prose text={message} />
    </div>
  );
}
