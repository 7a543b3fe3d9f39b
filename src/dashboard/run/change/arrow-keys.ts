/**
 * Moves the focus among the elements that match, by the arrow keys, Home and End. So a long list is one stop for Tab.
 * Returns the element that got the focus.
 */
export function moveFocus(event: KeyboardEvent, selector: string): HTMLElement | undefined {
  const all = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>(selector)];
  const now = all.indexOf(event.target as HTMLElement);
  const places: Record<string, number> = {
    ArrowDown: now + 1,
    ArrowUp: now - 1,
    Home: 0,
    End: all.length - 1,
  };
  const next = now < 0 ? undefined : all[places[event.key] ?? -1];
  if (!next) return undefined;
  event.preventDefault();
  next.focus();
  return next;
}
