/** Shortens to `max` characters without splitting one. */
export function clip(text: string, max: number): string {
  if (text.length <= max) return text;
  return `${text.slice(0, max - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

export function oneLine(text: string, max: number): string {
  return clip(text.replace(/[\s\u0085]+/g, " ").trim(), max);
}

/**
 * What names a task in a headline or a list: its first paragraph, such as an issue's quoted title. A paragraph that ends
 * in a colon only introduces the next one, so that is added.
 */
export function titleOf(task: string, max: number): string {
  const unquoted = task.replace(/^> ?/gm, "").trim();
  return oneLine(unquoted.split(/(?<![:\s])[^\S\n]*\n\s*\n/, 1).join(), max);
}

/** Sets foreign text apart, so that no line of it can pass as the relay's words or as a signal. */
export function quote(text: string): string {
  return `> ${text.replace(/\r\n|[\n\v\f\r\u0085\u2028\u2029]/g, "$&> ")}`;
}

/** Leaves out the lines that are empty or absent. */
export function joinLines(lines: readonly (string | false | null | undefined)[]): string {
  return lines.filter(Boolean).join("\n");
}

/** Runs quoted lines into the sentence before them, for a place that shows one line. */
export function inlineQuotes(text: string): string {
  return text.replace(/\n> ?/g, " ");
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A list for a sentence, cut short when it is long. */
export function listed(items: readonly string[], max = 10): string {
  const shown = items.slice(0, max).join(", ");
  return items.length > max ? `${shown} and ${items.length - max} more` : shown;
}

/** The first `max` lines, and one that counts the others. */
export function firstLines(lines: readonly string[], max: number): string[] {
  return lines.length > max ? [...lines.slice(0, max), `and ${lines.length - max} more`] : [...lines];
}

export function listedCommands(commands: readonly string[]): string {
  return listed(commands.map((command) => `\`${oneLine(command, 200)}\``));
}

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 120) return `${seconds} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 120) return `${minutes} min`;
  const hours = Math.floor(minutes / 60);
  if (hours >= 48) return `${Math.round(hours / 24)} days`;
  return minutes % 60 === 0 ? `${hours} h` : `${hours} h ${minutes % 60} min`;
}

export function dollars(cost: number): string {
  return `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`;
}

/** `dependsOn`, `depends_on` and `Depends On` are one name. */
export function canonical(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, "");
}
