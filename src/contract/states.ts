/** A chart's value as a path: `{progress: "checking"}` reads "progress.checking". */
export function dotted(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value ?? "");
  return Object.entries(value)
    .map(([state, inner]) => `${state}.${dotted(inner)}`)
    .join(" ");
}
