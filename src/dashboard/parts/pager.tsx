import type { VNode } from "preact";

interface PagerProps {
  /** What is being paged, in the plural. */
  of: string;
  offset: number;
  size: number;
  total: number;
  onTurn(offset: number): void;
}

export function Pager({ of, offset, size, total, onTurn }: PagerProps): VNode | null {
  if (offset === 0 && total <= size) return null;
  const end = Math.min(offset + size, total);
  return (
    <div class="pager">
      <button
        type="button"
        aria-label={`Previous ${of}`}
        disabled={offset === 0}
        onClick={() => onTurn(Math.max(0, offset - size))}
      >
        ‹
      </button>
      <span>{`${(offset + 1).toLocaleString("en")}–${end.toLocaleString("en")} of ${total.toLocaleString("en")}`}</span>
      <button type="button" aria-label={`Next ${of}`} disabled={end >= total} onClick={() => onTurn(end)}>
        ›
      </button>
    </div>
  );
}
